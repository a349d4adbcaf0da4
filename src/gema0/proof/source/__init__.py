"""Queries on syntax trees, which work for every language that has a grammar."""
