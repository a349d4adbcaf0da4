"""Serves the notes folders of many projects: saved reports, new instructions, dropped tasks and changed notes."""
