//! End-to-end tests, and the servers that they need.
