"""One module for each part of the report. The lead's pages show the same parts."""
