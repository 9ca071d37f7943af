"""Other tools' files, one module for each. Each yields numbered rows of the table format."""
