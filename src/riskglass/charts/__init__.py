"""One function for each chart, from a finished result."""
