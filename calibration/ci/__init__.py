"""What a team commits to run the gate in CI. It writes out commands, so it is one of the faces."""
