"""The git bus: the server's side carries tasks to a branch, and the runner's side takes them from it."""
