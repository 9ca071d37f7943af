"""The app: its server, the reviewer's screen and the lead's widgets."""
