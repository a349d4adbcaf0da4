"""Judges a commit against its base. Knows nothing of runs or agents."""
