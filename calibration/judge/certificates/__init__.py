"""A calibrated judge, away from its study."""
