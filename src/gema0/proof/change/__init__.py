"""What differs between a base and a head."""
