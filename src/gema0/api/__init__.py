"""HTTP, translated to use cases."""
