"""The course: build the assignments, bundle them for students, and mark what comes back."""
