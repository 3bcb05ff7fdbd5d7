"""The experiments of the two papers, which ``python -m book.experiments.reproduce`` runs."""
