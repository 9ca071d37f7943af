"""What the reviewers say of the systems, narrowed by a judge: which to ship, and how quality moves."""
