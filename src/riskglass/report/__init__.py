"""What a report says, and one writer for each format."""
