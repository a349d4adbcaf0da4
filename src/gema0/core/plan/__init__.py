"""A plan's rules, with no I/O: what is stored, what follows from it, how an event changes it, and what to do next."""
