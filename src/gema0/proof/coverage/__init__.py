"""Measures which changed lines the checks run."""
