//! Builds the built-in modules and the agent, and carries them in the binary.
