"""Finding personal data, and taking it out of what will be committed."""
