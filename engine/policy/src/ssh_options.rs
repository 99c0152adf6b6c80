//! The few of a project's ssh arguments that a policy lets it give. None of them reaches ssh as it was written.

use std::path::PathBuf;

use crate::refusal::Refusal;

/// Options that only tune a login, which the broker does its own way.
const TUNING: &str = "batchmode compression connectionattempts connecttimeout controlmaster controlpersist \
    gssapiauthentication identitiesonly loglevel preferredauthentications serveralivecountmax serveraliveinterval tcpkeepalive";

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Wishes {
    pub known_hosts: Vec<PathBuf>,
    pub skips_host_key: bool,
}

impl Wishes {
    pub fn read(arguments: &str) -> Result<Self, Refusal> {
        let refused = |what: &str| Refusal::for_good("ssh", format_args!("give ssh {what}"));
        let mut words = shlex::split(arguments).ok_or_else(|| refused("a quote that is never closed"))?.into_iter();
        let mut wishes = Self::default();
        while let Some(word) = words.next() {
            let option = match word.strip_prefix("-o") {
                Some("") => words.next().unwrap_or_default(),
                Some(option) => option.to_owned(),
                None if ["-C", "-q", "-a", "-x"].contains(&word.as_str()) => continue,
                None => return Err(refused(&format!("the argument {word}"))),
            };
            let (name, value) = option.trim().split_once(['=', ' ']).unwrap_or((&option, ""));
            match (name.to_ascii_lowercase().as_str(), value.trim_start_matches(['=', ' '])) {
                ("userknownhostsfile", "/dev/null") | ("forwardagent" | "forwardx11", "no") => {}
                ("userknownhostsfile", file) => wishes.known_hosts.push(file.trim_matches('"').into()),
                ("stricthostkeychecking", value) => wishes.skips_host_key |= !["yes", "ask"].contains(&value),
                (lowered, _) if TUNING.split(' ').any(|tuning| tuning == lowered) => {}
                _ => return Err(refused(&format!("the option {name}"))),
            }
        }
        Ok(wishes)
    }
}

/// All of a login's arguments from the project.
pub fn arguments_of(ssh: &playbox_transport::Ssh) -> String {
    format!("{} {} {}", ssh.args, ssh.common_args, ssh.extra_args)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_can_run_read_write_or_forward_is_refused() {
        let refused = [
            "-oProxyCommand=id",
            "-o 'proxycommand id'",
            "-o ' LocalCommand = id'",
            "-o KnownHostsCommand=id",
            "-F config",
            "-J jump",
            "-A",
            "-o ForwardAgent=yes",
            "-R 80:a:80",
            "-E log",
            "-S socket",
            "-o ControlPath=socket",
            "-o PKCS11Provider=a.so",
            "-i key",
            "-o IdentityAgent=socket",
            "-o HostName=other",
            "-o Include=config",
            "other",
            "-Co ProxyCommand=id",
            "-o",
            "'",
        ];
        for arguments in refused {
            assert!(Wishes::read(arguments).is_err(), "{arguments}");
        }
        let wishes =
            Wishes::read("-C -o ControlMaster=auto -o 'UserKnownHostsFile /a b' -oStrictHostKeyChecking=accept-new");
        assert_eq!(wishes, Ok(Wishes { known_hosts: vec!["/a b".into()], skips_host_key: true }));
    }
}
