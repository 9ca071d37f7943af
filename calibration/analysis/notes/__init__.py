"""What raters wrote, and the items that a lead works through."""
