"""A column of images as a variable."""
