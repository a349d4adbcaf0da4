"""How a check is made to report each test and each line that it runs, in any language."""
