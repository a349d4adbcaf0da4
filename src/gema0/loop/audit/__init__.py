"""One audit, in a run or in `gema0 verify`."""
