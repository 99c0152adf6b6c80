//! End-to-end tests of the `playbox` binary, a module for each topic.

mod cases;
mod check;
mod cloud;
mod command_line;
mod configuration;
mod connections;
mod extensions;
mod faults;
mod files;
mod fitting_in;
mod host;
mod install;
mod inventory;
mod kubernetes;
mod loading;
mod output;
mod plan;
mod prefetch;
mod python;
mod release;
mod reports;
mod runner;
mod ssh;
mod system;
mod vars;
mod vault;
