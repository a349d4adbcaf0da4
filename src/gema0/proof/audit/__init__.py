"""Checks what an auditor says, by running it."""
