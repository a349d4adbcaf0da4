"""Runs a project's checks on one version of its code."""
