"""What a prompt or response said and did, whichever vendor's shape it came in.

Review, judges, blinding and the gate all read through `stored.content_of`, so they cannot disagree about it.
"""
