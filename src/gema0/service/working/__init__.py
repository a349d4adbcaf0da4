"""A process that takes runs from the queue."""
