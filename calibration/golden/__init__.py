"""Making golden cases from reviewed items."""
