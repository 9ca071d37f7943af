"""Improving a judge from the tuning cases."""
