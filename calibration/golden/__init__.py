"""Golden sets and the gate. Running the gate needs no database or server."""
