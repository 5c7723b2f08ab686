"""From cells to numbers, levels, dates and missing values."""
