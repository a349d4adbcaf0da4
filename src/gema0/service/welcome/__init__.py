"""A first look at a machine and a repository: the demo, the doctor and `init`."""
