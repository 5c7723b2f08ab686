"""How each kind of outcome is shown, in the report, the terminal and the web app alike."""
