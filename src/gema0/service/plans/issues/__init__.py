"""The issues that have a label on a forge: each becomes a plan item, a run and a pull request."""
