"""Whatever changes a study's figures, worked out first so that it can be shown: imports, undoing and adjustments."""
