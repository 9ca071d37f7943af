"""Fetching traces and their scores from a tracing service, as the records that its files hold."""
