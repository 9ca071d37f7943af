"""The review screen: a static page and the route that takes its votes."""
