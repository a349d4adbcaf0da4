"""Use cases. The command line and the API only translate to these."""
