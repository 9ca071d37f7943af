"""The file itself: connections, transactions, migrations, and many rows at once."""
