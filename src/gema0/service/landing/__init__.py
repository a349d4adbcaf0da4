"""Takes proven work to the user: accept, update and pull requests, with one proof of a merge."""
