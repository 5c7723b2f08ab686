"""Measures of performance, with their intervals."""
