"""Finds tests that check less than they did, although they would still pass as they were written."""
