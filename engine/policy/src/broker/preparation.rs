//! What a job is given, and the checks that a policy does not give away what it is there to keep.

use std::ffi::OsString;
use std::fs::{DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rustix::fs::{CWD, Mode, OFlags, ResolveFlags};

use crate::folders::{self, CACHE_HOME, SCRATCH, expand, is_within, resolve};
use crate::policy::{settle, split_vault};
use crate::wire::{PROXY, Terms};
use crate::{Policy, Services};

/// Where the job looks for programs unless it may see `PATH`, and where the broker always looks for ssh.
pub const PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// Gives the job's terms, and the audit log.
pub fn prepare(policy: &Policy, services: &Services) -> Result<(Terms, Option<File>)> {
    let cache = services.cache.as_ref().map(|cache| resolve(cache, true).end);
    check_folders(policy)?;
    check_native_code(policy, services.cache.as_deref())?;
    check_credentials(policy)?;
    let audit = services.audit.map(|path| open_audit(policy, path)).transpose().context("cannot open the audit log")?;
    let (audit_path, audit) = audit.unzip();
    let own =
        policy.sources.iter().cloned().chain(audit_path).chain(std::env::current_exe()).chain(policy.ssh().known_hosts);
    let terms = Terms {
        policy: policy.clone(),
        hidden: policy.hidden_variables().collect(),
        is_audited: audit.is_some(),
        cache: cache.filter(|cache| DirBuilder::new().recursive(true).mode(0o700).create(cache).is_ok()),
        pinned: own.filter(|path| is_within(path, &policy.folders.write) && path.exists()).collect(),
    };
    Ok((terms, audit))
}

/// The job's whole environment. Later entries win.
pub fn environment(policy: &Policy, colour: bool) -> Vec<(OsString, OsString)> {
    let mut variables = vec![("PATH".into(), PATH.into())];
    variables.extend(colour.then(|| ("ANSIBLE_FORCE_COLOR".into(), "1".into())));
    let is_shown = |name: &str| ["USER", "LOGNAME"].contains(&name) || policy.shows_variable(name);
    variables.extend(std::env::vars_os().filter(|(name, _)| is_shown(&name.to_string_lossy())));
    variables.extend(std::env::var_os("HOME").map(|home| ("HOME".into(), resolve(home.as_ref(), true).end.into())));
    variables.extend([("TMPDIR".into(), SCRATCH.into()), ("XDG_CACHE_HOME".into(), CACHE_HOME.into())]);
    if policy.has_network() && policy.allows_programs() {
        let names = ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"];
        variables.extend(names.map(|name| (name.into(), format!("http://{PROXY}").into())));
    }
    variables
}

fn check_folders(policy: &Policy) -> Result<()> {
    for folder in policy.folders.read.iter().chain(&policy.folders.write) {
        let shown = folder.display();
        ensure!(folder.exists(), "the policy's `files` name {shown}, which does not exist");
        let is_replaced =
            Path::new(SCRATCH).starts_with(folder) || is_within(folder, ["/proc", "/dev", "/run/playbox"]);
        ensure!(!is_replaced, "the policy's `files` cannot name {shown}, since a job has its own /dev, /proc and /run");
    }
    Ok(())
}

/// Nothing that a later run executes unconfined, or that holds the job in, may be writable.
fn check_native_code(policy: &Policy, cache: Option<&Path>) -> Result<()> {
    let user = rustix::process::geteuid().as_raw();
    let agents = ["/tmp", "/var/tmp"].map(|parent| PathBuf::from(format!("{parent}/playbox-agents-{user}")));
    let in_home = ["~/.cache/playbox-agents", "~/.ssh"]
        .map(|path| expand(Path::new(path)))
        .into_iter()
        .filter(|path| path.is_absolute());
    let system = PATH.split(':').chain(["/etc/playbox", "/sys"]).map(PathBuf::from);
    for kept in cache.map(Path::to_owned).into_iter().chain(agents).chain(in_home).chain(system) {
        let way = resolve(&kept, true);
        let reaches = |folder: &&PathBuf| {
            folder.starts_with(&way.end) || way.links.iter().chain([&way.end]).any(|path| path.starts_with(folder))
        };
        if let Some(folder) = policy.folders.write.iter().find(reaches) {
            anyhow::bail!(
                "the policy lets the job write {}, and so {}, which later runs trust; use a narrower folder in `files.write`",
                folder.display(),
                kept.display()
            );
        }
    }
    Ok(())
}

fn check_credentials(policy: &Policy) -> Result<()> {
    let vaults = policy.vault_sources().into_iter().map(|source| split_vault(&source).1.to_owned());
    let agent =
        std::env::var_os("SSH_AUTH_SOCK").filter(|path| !path.is_empty()).map(|path| resolve(path.as_ref(), true).end);
    for credential in policy.ssh().keys.into_iter().chain(vaults).chain(agent) {
        let is_readable =
            is_within(&credential, &policy.folders.read) || is_within(&credential, folders::SYSTEM.split(' '));
        ensure!(
            !is_readable,
            "the job could read the credential {}; move it out of the folders in the policy's `files`, and out of /usr",
            credential.display()
        );
    }
    Ok(())
}

fn open_audit(policy: &Policy, path: &Path) -> Result<(PathBuf, File)> {
    let path = settle(&policy.directory.join(path), policy.folders.write.iter().chain([&policy.directory]))?;
    // There, the command line may be anyone's.
    ensure!(
        !policy.is_machine_wide || is_within(&path, &policy.folders.write),
        "under a machine-wide policy, it must be in a folder of `files.write`"
    );
    let flags = OFlags::WRONLY | OFlags::APPEND | OFlags::CREATE | OFlags::CLOEXEC | OFlags::NONBLOCK;
    let file = File::from(rustix::fs::openat2(CWD, &path, flags, Mode::from(0o600), ResolveFlags::NO_SYMLINKS)?);
    ensure!(file.metadata()?.is_file(), "{} is not a file", path.display());
    Ok((path, file))
}
