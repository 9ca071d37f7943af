"""The CI gate: a golden set's checks, and what blocks a change. It needs no database or server."""
