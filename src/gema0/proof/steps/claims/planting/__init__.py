"""Plants faults and asks the tests about them, for the claims `tests` and `refactor`."""
