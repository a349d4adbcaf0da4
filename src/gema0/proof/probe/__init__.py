"""Rewrites passing tests so that they must fail, to see whether a failure would be reported at all."""
