"""Gema0's own agent: a model, and tools that work in the workspace."""
