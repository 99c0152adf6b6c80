//! Runs Ansible playbooks, with every module a sandboxed WebAssembly component.
//!
//! A [`Setup`] reads `ansible.cfg` and the environment. It opens a [`Project`], with the inventory, the variables and
//! the passwords that the [`Options`] name. That loads playbooks, and then plans or runs them. A run reports to an
//! [`Observer`], and all that reaches it, a [`Frontend`] or a [`Failure`] has the run's secrets masked.
//!
//! Any number of projects may be open and running in one process, each with its own secrets. They share the
//! process's current folder and environment.
//!
//! ```no_run
#![doc = include_str!("../examples/embed.rs")]
//! ```

mod adhoc;
mod calling_back;
mod check;
mod components;
pub mod confinement;
pub mod documentation;
mod extra_vars;
mod failure;
mod galaxy;
mod grants;
mod options;
mod passwords;
mod project;
mod setup;
mod surroundings;
mod syntax;
pub mod vault;
mod workshop;

pub use check::Examination;
pub use components::{is_action, is_built_in};
pub use failure::{Failure, Result, exit};
pub use options::{Options, VaultOptions};
pub use playbox_analysis as analysis;
pub use playbox_callbacks as callbacks;
pub use playbox_context::{Context, Listener, MASK, Secrets, is_secret_name};
pub use playbox_embedded::write_release;
pub use playbox_packages as packages;
pub use playbox_project::inventory::Slice;
pub use playbox_project::playbook::Playbook;
pub use playbox_project::{ANSIBLE_VERSION, config};
pub use playbox_runner::{Event, Observer, Outcome, Prompter, events};
pub use playbox_sandbox::python::LICENSE as PYTHON_LICENSE;
pub use playbox_sandbox::{Digest, Grants, LOCK_FILE, Limits, Package, manifest};
pub use playbox_template::controller::Controller;
pub use playbox_transport::{Cancel, Prefetching, dismiss_peers, is_ignored};
pub use playbox_value as value;
pub use project::Project;
pub use setup::Setup;
pub use surroundings::{Frontend, Surroundings, current_folder};
pub use workshop::{Proposal, Workshop};
