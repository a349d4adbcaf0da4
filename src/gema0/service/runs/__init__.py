"""Use cases of one run: submitting, inspecting, following up and cleaning up."""
