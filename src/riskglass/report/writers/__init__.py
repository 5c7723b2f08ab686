"""From a document to HTML, Word and other files."""
