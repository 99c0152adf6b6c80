//! Where the kernel is not Linux, no policy can be enforced, so no job is ever started.

use std::io;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use playbox_context::Context;

use crate::checks::Checks;
use crate::{Policy, Services};

pub fn supervise(_: Policy, _: Services) -> Result<u8> {
    bail!("a policy cannot be enforced here: it needs Linux's namespaces, Landlock and seccomp")
}

pub fn is_job() -> bool {
    false
}

#[derive(Clone)]
pub enum Job {}

impl Job {
    pub fn join() -> Result<Self> {
        bail!("there are no jobs here")
    }

    pub fn checks(&self) -> Arc<Checks> {
        match *self {}
    }

    pub fn broker(&self) -> Arc<dyn playbox_transport::Broker> {
        match *self {}
    }

    pub fn fill_cache(&self, _: &str) {}

    pub fn holds_password(&self, _: &Path) -> bool {
        false
    }

    pub fn decrypt(&self, _: &str, _: &Context) -> Option<io::Result<Vec<u8>>> {
        None
    }
}
