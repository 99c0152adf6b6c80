//! The agent and its transport, tested together. Each test of a call runs on a local machine, and on
//! an agent in another process. Some need root, to give files to other users.

mod connection;
mod ducts;
mod files;
mod network;
mod paths;
mod programs;
mod protocol;
mod scopes;
mod support;
mod turns;
