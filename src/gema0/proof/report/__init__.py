"""Renders a verdict for a terminal, a pull request or an agent."""
