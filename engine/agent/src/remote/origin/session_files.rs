//! The files that `sudo`, `su`, `doas`, `sshd` and their PAM modules read to begin a session.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use playbox_spelling::text_path;

use super::versions::{entries, locate, read_settings};

const USUAL: &str = "/etc/environment /etc/environment.d/* /etc/default/locale /etc/locale.conf /etc/login.defs \
    /etc/nsswitch.conf /etc/security/limits.conf /etc/security/limits.d/* /etc/security/pam_env.conf \
    /etc/security/pam_env.conf.d/* /etc/security/group.conf /etc/security/access.conf ~/.pam_environment /etc/pam.d";

/// These can name more.
const FOR_BECOME: &str = "/etc/sudoers /etc/sudoers.d/* /etc/sudo.conf /etc/doas.conf /etc/pam.d/sudo \
    /etc/pam.d/sudo-i /etc/pam.d/su /etc/pam.d/su-l /etc/pam.d/doas";
const FOR_LOGIN: &str = "/etc/pam.d/sshd";

/// sshd writes this anew when it has read its settings again.
const SSHD_PROCESS: &str = "/run/sshd.pid";

/// Where a distribution may keep the PAM files that /etc lacks.
const VENDORS_PAM: &str = "/usr/lib/pam.d";

const MOST_FILES: usize = 2000;

pub(super) fn all(is_login: bool, home: &str) -> BTreeSet<PathBuf> {
    let (mut found, mut unread) = (BTreeSet::new(), locate(if is_login { FOR_LOGIN } else { FOR_BECOME }, home));
    while let Some(path) = unread.pop().filter(|_| found.len() < MOST_FILES) {
        if !found.insert(path.clone()) {
            continue;
        }
        if let Ok(service) = path.strip_prefix("/etc/pam.d")
            && !path.exists()
        {
            unread.push(Path::new(VENDORS_PAM).join(service));
        }
        for line in read_settings(&path).replace("\\\n", "").lines() {
            unread.extend(included(line, &path));
            found.extend(named(line, home));
        }
    }
    found.extend(locate(USUAL, home));
    found.extend(is_login.then(|| SSHD_PROCESS.into()));
    found
}

/// The files of settings that a line of `file` brings in.
fn included(line: &str, file: &Path) -> Vec<PathBuf> {
    let folder = file.parent().filter(|folder| *folder != Path::new(VENDORS_PAM)).unwrap_or("/etc/pam.d".as_ref());
    let host = || rustix::system::uname().nodename().to_string_lossy().split('.').next().unwrap_or_default().to_owned();
    let place = |name: &str| folder.join(text_path(&name.trim().replace(['"', '\\'], "").replace("%h", &host())));
    let words: Vec<_> = line.split_whitespace().collect();
    let rest = || line.trim_start().split_once(char::is_whitespace).unwrap_or_default().1;
    match words[..] {
        ["@include" | "#include", ..] => vec![place(rest())],
        ["@includedir" | "#includedir", ..] => entries(&place(rest())).chain([place(rest())]).collect(),
        [_, "include" | "substack", service, ..] => vec![place(service)],
        _ => Vec::from_iter(
            (values(line).filter(|(name, _)| matches!(*name, "pam_service" | "pam_login_service")))
                .map(|(_, service)| Path::new("/etc/pam.d").join(service)),
        ),
    }
}

/// The files of variables and limits that a line names.
fn named(line: &str, home: &str) -> Vec<PathBuf> {
    const OPTIONS: [&str; 7] =
        ["env_file", "restricted_env_file", "envfile", "user_envfile", "conffile", "conf", "accessfile"];
    let files = values(line).filter(|(name, _)| OPTIONS.contains(name));
    files.map(|(_, path)| text_path(home).join(text_path(path).into_os_string())).collect()
}

/// Each `name=value` of a line. sudoers allows spaces around the sign and quotes, and PAM brackets around the pair.
fn values(line: &str) -> impl Iterator<Item = (&str, &str)> {
    line.match_indices('=').filter_map(|(at, _)| {
        let before = line[..at].trim_end();
        let name = before.rsplit([' ', '\t', ',', '[']).next()?;
        let after = line[at + 1..].trim_start();
        let value = match after.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next(),
            None if before[..before.len() - name.len()].ends_with('[') => after.split(']').next(),
            None => after.split([' ', '\t', ',']).next(),
        };
        Some((name, value?))
    })
}
