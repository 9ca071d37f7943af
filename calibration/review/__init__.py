"""What reviewers are shown: the sample, the queue and the blinding."""
