"""Frozen types and the rules of a run. No I/O."""
