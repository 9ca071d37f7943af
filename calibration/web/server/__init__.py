"""Starting the server, signing in, and its threads and processes."""
