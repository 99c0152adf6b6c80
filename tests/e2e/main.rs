//! End-to-end tests of the `playbox` binary, a module for each topic.

mod cases;
mod cloud;
mod kubernetes;
mod runner;
mod vault;
