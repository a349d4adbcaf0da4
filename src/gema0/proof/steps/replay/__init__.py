"""The base's tests on the head's code."""
