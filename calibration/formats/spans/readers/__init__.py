"""Each only maps the fields of one tool to spans and scores."""
