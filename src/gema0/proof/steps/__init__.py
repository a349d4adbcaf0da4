"""The steps of a proof."""
