"""Facts, their clusters, and the guidelines that clusters become."""
