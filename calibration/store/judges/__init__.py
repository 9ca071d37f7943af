"""Judges' runs and unsaved revisions."""
