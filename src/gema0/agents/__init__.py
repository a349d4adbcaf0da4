"""Ways to get work done, behind one protocol."""
