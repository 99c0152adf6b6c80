//! Getting from a shell to a running agent, in the one login.

use std::borrow::Cow;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read};

use sha2::{Digest, Sha256};

use super::peer::{MARK, Peer, Stall, Watch};
use super::wire::FromAgent;
use crate::protocol::{Folder, Info, Shell, quote};

/// The processors that `scripts/agent` builds for, each with what `uname -m` may call it.
const ARCHITECTURES: [(&str, &[&str]); 3] = [
    ("x86_64", &["x86_64", "amd64"]),
    ("aarch64", &["aarch64", "arm64"]),
    ("armv7", &["armv7", "armv7l", "armv8l", "arm"]),
];

/// An upload goes at no more than 32 MB/s.
const UPLOAD_PIECE: usize = 64 << 10;
const UPLOAD_PAUSE: std::time::Duration = std::time::Duration::from_millis(2);

/// An agent that can be sent to a machine.
#[derive(Debug, Clone)]
pub struct Offer {
    /// As `std::env::consts` names them.
    system: &'static str,
    architecture: &'static str,
    /// Its digest and then its checksum, which it can work out quickly each time that it starts.
    name: String,
    /// `None` for the running agent itself.
    bytes: Option<&'static [u8]>,
}

impl Offer {
    pub fn new(system: &'static str, architecture: &'static str, bytes: &'static [u8]) -> Self {
        let name =
            format!("agent-{}-{}", hex::encode(&Sha256::digest(bytes)[..16]), checksum(bytes).unwrap_or_default());
        Self { system, architecture, name, bytes: Some(bytes) }
    }

    /// The running agent, which was started by its name.
    pub(super) fn own() -> Self {
        let path = std::path::PathBuf::from(std::env::args_os().next().unwrap_or_default());
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self { system: std::env::consts::OS, architecture: std::env::consts::ARCH, name, bytes: None }
    }

    /// Whether it runs where `uname -sm` prints `platform`.
    fn suits(&self, platform: &str) -> bool {
        self.bytes.is_none() || name_platform(platform) == name_platform(&self.platform())
    }

    fn platform(&self) -> String {
        format!("{} {}", self.system, self.architecture)
    }
}

/// A system and a processor, each under one of its names.
fn name_platform(platform: &str) -> (String, String) {
    let platform = platform.to_ascii_lowercase();
    let (system, processor) = platform.split_once(' ').unwrap_or((&platform, ""));
    let known = ARCHITECTURES.iter().find(|(_, names)| names.contains(&processor));
    (system.replace("darwin", "macos"), known.map_or(processor, |(name, _)| name).to_owned())
}

/// It goes block by block: filling fresh memory with the whole agent would take longer than starting it.
pub fn checksum(mut bytes: impl Read) -> io::Result<String> {
    let (mut hasher, mut block) = (crc32fast::Hasher::new(), [0; 1 << 16]);
    loop {
        match bytes.read(&mut block)? {
            0 => return Ok(format!("{:08x}", hasher.finalize())),
            length => hasher.update(&block[..length]),
        }
    }
}

/// The running program's file, even if that has since been replaced or removed.
pub fn own_file() -> io::Result<File> {
    File::open("/proc/self/exe").or_else(|_| File::open(std::env::args_os().next().unwrap_or_default()))
}

fn own_bytes() -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    own_file()?.read_to_end(&mut bytes).map(|_| bytes)
}

/// What a login's own shell is given, to start its agent.
pub fn login_text(shell: &Shell, offers: &[Offer]) -> String {
    let own = shell.folders.own.iter().map(Folder::word);
    let places: Vec<_> = own.chain(["home".into()]).chain(shared_places(shell)).collect();
    format!("exec /bin/sh -c {}", quote(&script(&places, shell, offers)))
}

/// The script for the `sh` of a user who has been become.
pub(super) fn become_script(shell: &Shell, offers: &[Offer]) -> String {
    // `HOME` may still be the login's, or be a service's data or web root.
    let is_apart = |folder: &&Folder| folder.0.starts_with('/');
    let (first, last): (Vec<_>, Vec<_>) = shell.folders.own.iter().partition(is_apart);
    let [first, last] = [first, last].map(|folders| folders.into_iter().map(Folder::word));
    let places: Vec<_> = first.chain(shared_places(shell)).chain(last).chain(["home".into()]).collect();
    script(&places, shell, offers)
}

fn shared_places(shell: &Shell) -> Vec<String> {
    let named = shell.folders.system.iter().map(Folder::word);
    let usual = ["/var/tmp", "/tmp"].into_iter().filter(|_| shell.folders.system.is_empty());
    named.chain(usual.chain(["/dev/shm"]).map(Into::into)).collect()
}

/// The script as one line. `places` are shell words, best first.
fn script(places: &[String], shell: &Shell, offers: &[Offer]) -> String {
    let names: Vec<_> = offers.iter().map(|offer| offer.name.as_str()).collect();
    let lines =
        include_str!("bootstrap.sh").lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    format!(
        "set -- {}; pb_names={}; pb_python={}; {}",
        places.join(" "),
        quote(&names.join(" ")),
        quote(shell.python.as_deref().unwrap_or("python3")),
        Vec::from_iter(lines).join(" ")
    )
}

/// Shell text that prints the line which `Peer::next_line` gives as `word`.
pub fn announcement(word: &str) -> String {
    format!("echo; echo {MARK} {word}")
}

/// What an agent prints before its first frame.
pub(super) fn greeting() -> Vec<u8> {
    format!("\n{MARK} ready\n").into_bytes()
}

/// Serves a peer that is running the script, until its agent says hello.
pub fn complete(peer: &mut Peer, offers: &[Offer], watch: &mut Watch) -> Result<Info, Stall> {
    const MOST_UPLOADS: usize = 16;
    for _ in 0..=MOST_UPLOADS {
        let line = peer.next_line(watch)?;
        if let Some(platform) = line.strip_prefix("send") {
            upload(peer, offers, platform.trim(), watch)?;
        } else if line != "ready" {
            break;
        } else if let (_, FromAgent::Hello(info), _) = peer.receive(watch, |inbox| inbox.message())? {
            return Ok(info);
        }
    }
    let reason = "playbox's agent could not be stored and run. One of `remote_tmp`, ~/.cache, /var/tmp, /tmp and \
        /dev/shm must be writable, have room and allow programs, or else Perl or Python 3 must be able to start it \
        from memory";
    Err(Stall::NoAgent(format!("{reason}. {}", peer.last_words()).trim_end().to_owned()))
}

fn upload(peer: &mut Peer, offers: &[Offer], platform: &str, watch: &mut Watch) -> Result<(), Stall> {
    let offer = offers.iter().find(|offer| offer.suits(platform)).ok_or_else(|| lacking(offers, platform))?;
    let bytes = offer.bytes.map_or_else(|| own_bytes().map(Cow::Owned), |bytes| Ok(bytes.into()));
    let bytes = bytes.map_err(|error| Stall::NoAgent(format!("The agent could not read its own file: {error}")))?;
    // Hosts may share a home, so a process id would not make the name unique.
    let order = format!("{} {} part-{:016x}\n", offer.name, bytes.len(), RandomState::new().hash_one(()));
    peer.tell(order.as_bytes(), watch)?;
    // A burst outruns the shell tools that store it, and sshd then grows its buffer by copying it over
    // and over, which costs the host five times the rest of the login.
    for piece in bytes.chunks(UPLOAD_PIECE) {
        peer.tell(piece, watch)?;
        std::thread::sleep(UPLOAD_PAUSE);
    }
    Ok(())
}

fn lacking(offers: &[Offer], platform: &str) -> Stall {
    let (system, processor) = name_platform(platform);
    let remedy = if system == "linux" && ARCHITECTURES.iter().any(|(name, _)| *name == processor) {
        format!("To add it, run `make agent ARCHITECTURE={processor}` in playbox's source, on Linux")
    } else {
        "Only a playbox that is built on that platform has one".into()
    };
    Stall::NoAgent(format!(
        "This playbox has no agent for {:.60}, only for: {}. {remedy}. `raw` and `script` work without an agent",
        platform.escape_debug().to_string(),
        offers.iter().map(Offer::platform).collect::<Vec<_>>().join(", "),
    ))
}
