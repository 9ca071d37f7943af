"""Claude as a judge. The only package that imports anthropic, and only in `api` and `batches`."""

# Calls at once, unless a run says otherwise. It is here so that --help can show it without loading anything.
CONCURRENCY = 8
