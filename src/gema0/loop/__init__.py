"""Takes a run forward: record, act, record."""
