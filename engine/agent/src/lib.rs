//! Machine primitives: a library for local tasks and a static binary for remote ones.
