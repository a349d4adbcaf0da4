"""Runs a whole plan: an integration branch, a run for each item, and the merge queue."""
