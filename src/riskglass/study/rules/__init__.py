"""Validating, steering and comparing rule sets."""
