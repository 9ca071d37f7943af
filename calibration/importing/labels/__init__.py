"""What each label says, whose it is, and in which round it was given."""
