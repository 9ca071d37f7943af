"""What every one of the lead's pages shares."""
