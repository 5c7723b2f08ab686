"""Choosing variables inside the folds."""
