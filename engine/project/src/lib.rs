//! What a project's files say: its configuration, inventory, playbooks and roles.

pub mod config;
pub mod fact_cache;
pub mod inventory;
mod lookups;
mod names;
pub mod playbook;

pub use lookups::library;
pub use names::{is_variable_name, role_name_of_source, short_name};

/// The release of ansible-core whose behaviour playbox matches.
pub const ANSIBLE_VERSION: [u32; 3] = [2, 21, 5];
