"""Folders, git, processes and the sandbox."""
