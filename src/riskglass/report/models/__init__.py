"""The sections that show what a model has learned."""
