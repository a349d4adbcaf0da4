"""Photographs pages with the user's own Chromium or Chrome, for the claim `page`."""
