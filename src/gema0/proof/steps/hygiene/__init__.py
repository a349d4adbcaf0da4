"""Problems in a change that no test sees: secrets, huge files, broken syntax and sensitive paths."""
