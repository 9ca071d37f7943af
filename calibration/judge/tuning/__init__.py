"""Making a better judge from the reviewers' labels and notes."""
