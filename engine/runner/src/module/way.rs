//! The way to a task's own host, for a module that joins a program there to one at the controller or the delegate.

use playbox_sandbox::Way;
use playbox_template::Variables as _;
use playbox_transport::Settings;
use playbox_value::{Result, Value};

use crate::connection;
use crate::variables::Variables;

pub(super) fn to_host(variables: &Variables) -> Result<Way> {
    let mut own = variables.clone();
    own.delegate = None;
    let host = connection::machine(&own)?;
    let login =
        variables.run.machines.machine(&Settings { escalation: None, ..host.settings().clone() }, variables.context());
    let rsync = own.defined("ansible_rsync_path").map(|path| own.scope().render(&path)).transpose()?;
    Ok(Way {
        host,
        login,
        search_path: search_path(&own),
        rsync: rsync.as_ref().and_then(Value::as_str).filter(|path| !path.is_empty()).map(str::to_owned),
    })
}

/// Where Ansible's `synchronize` looks, which is not quite where `copy` does.
fn search_path(variables: &Variables) -> Vec<String> {
    let folder = |name| variables.get(name).map(|folder| folder.to_str().into_owned());
    let (role, playbook) = (folder("role_path"), folder("playbook_dir"));
    let current = std::env::current_dir().ok().and_then(|current| Some(current.to_str()?.to_owned()));
    let first = role.clone().or_else(|| playbook.clone());
    let places = [
        (&first, "/files"),
        (&role, "/tasks"),
        (&current, "/files"),
        (&role, ""),
        (&playbook, "/files"),
        (&playbook, ""),
    ];
    places.into_iter().filter_map(|(folder, below)| Some(folder.clone()? + below)).collect()
}
