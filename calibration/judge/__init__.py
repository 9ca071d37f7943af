"""Claude as a judge. The only package that imports anthropic, and only in `api` and `batches`."""
