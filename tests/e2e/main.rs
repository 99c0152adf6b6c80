//! End-to-end tests of the `playbox` binary, a module for each topic.

mod cases;
mod cloud;
mod command_line;
mod configuration;
mod inventory;
mod kubernetes;
mod output;
mod runner;
mod ssh;
mod vault;
