//! Reaching a machine, and the client end of the agent's protocol.
