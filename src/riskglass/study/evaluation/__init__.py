"""From held-out predictions to performance."""
