"""Pages about single patients."""
