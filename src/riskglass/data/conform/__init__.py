"""New patients, read as a fitted model takes them."""
