"""Traces as tracing tools record them: trees of spans, read as conversations."""
