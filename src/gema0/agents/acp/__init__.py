"""Outside agents that speak the Agent Client Protocol."""
