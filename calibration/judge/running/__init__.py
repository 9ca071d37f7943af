"""Running a judge on a study, and what that will cost."""
