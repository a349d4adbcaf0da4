"""The project's commit gates: its pre-commit and commit-msg hooks, whichever tool manages them."""
