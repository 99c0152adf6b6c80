//! What all of a machine's sessions share.

use std::path::PathBuf;
use std::sync::Arc;

use rustix::process::{getegid, geteuid};

use crate::Cancel;
use crate::net::Clients;
use crate::process::Residents;
use crate::protocol::Info;
use crate::spelling::to_text;
use crate::system::{self, AccountFiles};

/// Answers calls as the current user. It never changes the process's folder, umask or environment,
/// since for local tasks that process is the controller.
pub struct Agent {
    pub(crate) info: Arc<Info>,
    pub(crate) directory: PathBuf,
    pub(crate) umask: u32,
    pub(crate) accounts: AccountFiles,
    pub(crate) clients: Clients,
    pub(crate) residents: Residents,
    pub(crate) closing: Cancel,
}

impl Agent {
    /// Relative paths start at `directory`.
    pub fn new(directory: PathBuf) -> Self {
        let directory = std::path::absolute(&directory).or_else(|_| std::env::current_dir()).unwrap_or("/".into());
        let accounts = AccountFiles::default();
        let uid = geteuid().as_raw();
        let user = accounts.load().user_by_id(uid);
        let home = std::env::var_os("HOME").map(to_text).or_else(|| user.as_ref().map(|user| user.home.clone()));
        let umask = system::umask();
        let info = Arc::new(Info {
            environment: std::env::vars_os().map(|(name, value)| (to_text(name), to_text(value))).collect(),
            uid,
            gid: getegid().as_raw(),
            umask,
            user: user.map(|user| user.name),
            home: home.unwrap_or_else(|| "/".into()),
            directory: to_text(&directory),
        });
        let (clients, residents) = Default::default();
        Self { info, directory, umask, accounts, clients, residents, closing: Cancel::new() }
    }

    pub fn info(&self) -> &Arc<Info> {
        &self.info
    }

    /// Ends every call in flight. Their programs are stopped, except those of detached sessions.
    pub fn close(&self) {
        self.closing.cancel();
    }
}
