"""An agent that exists only as an editor window."""
