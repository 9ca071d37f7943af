"""How the systems compare."""
