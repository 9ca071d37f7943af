"""The three kinds of judge: the app's prompt, a template and a function."""
