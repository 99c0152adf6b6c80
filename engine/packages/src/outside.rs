//! The controller's files and network, as one run may reach them.

use std::path::PathBuf;
use std::sync::Arc;

use playbox_context::Context;
use playbox_sandbox::Digest;
use playbox_template::controller::Controller;
use playbox_transport::Broker;

use crate::fetch::Client;

#[derive(Clone)]
pub struct Outside {
    pub controller: Arc<dyn Controller>,
    /// Under a policy, it makes every connection.
    pub broker: Option<Arc<dyn Broker>>,
    pub context: Context,
}

impl Outside {
    pub(crate) fn client(&self) -> Client {
        Client::new(self.broker.clone(), &self.context)
    }
}

/// Where compiled and downloaded modules are kept between runs.
pub fn cache_folder(controller: &dyn Controller) -> Option<PathBuf> {
    let folder = |name| controller.env(name).map(PathBuf::from).filter(|path| path.is_absolute());
    Some(folder("XDG_CACHE_HOME").or_else(|| Some(folder("HOME")?.join(".cache")))?.join("playbox"))
}

/// Where a wheel is kept, unpacked.
pub fn wheel_folder(controller: &dyn Controller, digest: &Digest) -> Option<PathBuf> {
    Some(cache_folder(controller)?.join("wheels").join(digest.hexadecimal()))
}
