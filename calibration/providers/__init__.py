"""The services that run models, behind one protocol. No other package knows what any of them is sent."""

# Calls at once, unless a run says otherwise. It is here so that help can show it without loading anything.
CONCURRENCY = 8
