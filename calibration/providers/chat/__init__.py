"""Any Chat Completions service."""
