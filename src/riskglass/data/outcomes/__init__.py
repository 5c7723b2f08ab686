"""From a column to each kind of outcome."""
