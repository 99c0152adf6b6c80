//! Where the kernel is not Linux, no policy can be enforced, so no job is ever started.

use std::path::Path;

use anyhow::{Result, bail};

use crate::{Mask, Policy, Services};

pub fn supervise(_: Policy, _: Services) -> Result<u8> {
    bail!("a policy cannot be enforced here: it needs Linux's namespaces, Landlock and seccomp")
}

pub fn is_job() -> bool {
    false
}

pub fn join_if_job(_: Mask) -> Result<bool> {
    Ok(false)
}

pub fn is_operators_vault(_: &Path) -> bool {
    false
}

pub fn operators_vault(_: &str) -> Option<std::io::Result<Vec<u8>>> {
    None
}
