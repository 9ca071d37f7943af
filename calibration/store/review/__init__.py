"""Rounds, the queue, votes, and what a lead makes of them."""
