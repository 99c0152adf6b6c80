//! Ansible's language: YAML, values, Jinja, variables, vault, inventory and playbooks.

pub mod vault;
