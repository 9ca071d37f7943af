"""How the labelled items were picked."""
