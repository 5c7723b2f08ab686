"""C5.0 decision trees, written from published descriptions of the method."""
