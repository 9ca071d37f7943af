"""The server: sign-in, the review screen, and what the lead's pages share."""
