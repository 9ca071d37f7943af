"""Storing an import, listing them, and undoing one."""
