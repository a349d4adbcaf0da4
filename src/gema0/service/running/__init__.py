"""Use cases of one run: starting, driving, judging, looking at and accepting it."""
