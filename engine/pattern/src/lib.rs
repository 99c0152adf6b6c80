//! Regular expressions in Python's dialect.
