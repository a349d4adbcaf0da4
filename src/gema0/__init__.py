"""Gema0: a supervisor for coding agents."""
