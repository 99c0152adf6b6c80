//! The one route by which the engine reaches the machine that it runs on: lookups, includes,
//! sources and scripts all pass here, so that a policy can be put on them.

use std::convert::Infallible;
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io::{self, Read, Write};
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::Arc;
use std::time::Duration;

use nix::libc;
use playbox_context::Context;
use playbox_value::{expand, limits, path_text, text_path};

/// A program to run on the controller. Its output is captured.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub path: PathBuf,
    pub arguments: Vec<OsString>,
    pub directory: Option<PathBuf>,
    /// Added to the controller's own environment.
    pub environment: Vec<(String, String)>,
    /// Lets the program use the user's terminal for its input and errors, as password scripts do.
    pub interactive: bool,
}

impl Program {
    pub fn new<A: Into<OsString>>(path: impl Into<PathBuf>, arguments: impl IntoIterator<Item = A>) -> Program {
        Program { path: path.into(), arguments: arguments.into_iter().map(Into::into).collect(), ..Program::default() }
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.args(&self.arguments).envs(self.environment.iter().cloned());
        if let Some(directory) = &self.directory {
            command.current_dir(directory);
        }
        if self.interactive {
            command.stdin(Stdio::inherit()).stderr(Stdio::inherit());
        }
        command
    }

    pub fn shell(command: &str) -> Program {
        Program::new("/bin/sh", ["-c".into(), text_path(command)])
    }
}

/// An HTTP GET from the controller.
#[derive(Clone, Debug)]
pub struct Request {
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub validate_certs: bool,
    /// Certificates to trust, as PEM.
    pub authorities: Option<Vec<u8>>,
    pub use_proxy: bool,
    pub follow_redirects: bool,
    pub timeout: Duration,
}

impl Request {
    pub fn new(url: impl Into<String>) -> Request {
        Request {
            url: url.into(),
            headers: Vec::new(),
            validate_certs: true,
            authorities: None,
            use_proxy: true,
            follow_redirects: true,
            timeout: Duration::from_secs(10),
        }
    }
}

/// Files, environment, programs and network of the controller.
pub trait Controller: Send + Sync {
    /// The same controller for a task or a trial, if it makes any difference who asks.
    fn within(&self, _context: &Context) -> Option<Arc<dyn Controller>> {
        None
    }

    /// Opens a file for reading.
    fn open(&self, path: &Path) -> io::Result<fs::File>;
    /// Follows symbolic links.
    fn metadata(&self, path: &Path) -> io::Result<Metadata>;
    fn symlink_metadata(&self, path: &Path) -> io::Result<Metadata>;
    fn read_link(&self, path: &Path) -> io::Result<PathBuf>;
    /// The paths of a folder's entries, sorted by name.
    fn list(&self, directory: &Path) -> io::Result<Vec<PathBuf>>;
    /// The absolute path of an existing file, with every link resolved.
    fn realpath(&self, path: &Path) -> io::Result<PathBuf>;
    /// Replaces a file atomically, making missing folders for their owner alone.
    fn write(&self, path: &Path, content: &[u8], mode: u32) -> io::Result<()>;
    /// Waits until no other thread or run is about to write `path`, and keeps them waiting while the result lives.
    fn lock_for_writing(&self, path: &Path) -> io::Result<fs::File>;
    fn env(&self, name: &str) -> Option<String>;
    fn run(&self, program: &Program) -> io::Result<Output>;
    /// Starts a program to talk to, through pipes for its input and output.
    fn spawn(&self, _program: &Program) -> io::Result<Child> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "programs cannot be kept running here"))
    }
    /// The body of a successful response. Any other status is an error.
    fn fetch(&self, request: &Request) -> io::Result<Vec<u8>>;

    /// Whether a name has an address, or an address has a name.
    fn resolves(&self, _name: &str) -> io::Result<bool> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "names cannot be looked up here"))
    }

    /// A variable that a playbook asks for by name. A policy refuses one that it hides, where `env` sees it as unset.
    fn variable(&self, name: &str) -> io::Result<Option<String>> {
        Ok(self.env(name))
    }

    /// Opens a log, making it if need be.
    fn append(&self, path: &Path) -> io::Result<fs::File> {
        fs::File::options().append(true).create(true).open(path)
    }

    /// A whole file, up to [`limits::FILE_SIZE`].
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let file = self.open(path)?;
        let too_large = || io::Error::other(format!("it is larger than {} MiB", limits::FILE_SIZE >> 20));
        let size = file.metadata()?.len();
        if size > limits::FILE_SIZE as u64 {
            return Err(too_large());
        }
        let mut content = Vec::with_capacity(size as usize);
        // Pipes and devices have no size to check beforehand.
        file.take(limits::FILE_SIZE as u64 + 1).read_to_end(&mut content)?;
        if content.len() > limits::FILE_SIZE { Err(too_large()) } else { Ok(content) }
    }

    fn exists(&self, path: &Path) -> bool {
        self.metadata(path).is_ok()
    }

    fn is_file(&self, path: &Path) -> bool {
        self.metadata(path).is_ok_and(|metadata| metadata.is_file())
    }

    fn is_dir(&self, path: &Path) -> bool {
        self.metadata(path).is_ok_and(|metadata| metadata.is_dir())
    }

    /// The paths that match a shell pattern, sorted. As in Python, wildcards skip hidden names, and the folder
    /// before the first wildcard stays as it is spelled.
    fn glob(&self, pattern: &Path) -> Vec<PathBuf> {
        let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
        let pattern = path_text(pattern);
        let (folder, rest) = match pattern.find(['*', '?', '[']) {
            Some(first) => pattern.split_at(pattern[..first].rfind('/').map_or(0, |slash| slash + 1)),
            None => (pattern.as_str(), ""),
        };
        let trimmed = Some(folder.trim_end_matches('/')).filter(|trimmed| !trimmed.is_empty() && !rest.is_empty());
        let mut found = vec![text_path(trimmed.unwrap_or(folder))];
        for component in rest.split('/').filter(|component| !component.is_empty()) {
            let mut text = component.to_owned();
            while text.contains("**") {
                text = text.replace("**", "*");
            }
            let Some(wildcard) = glob::Pattern::new(&text).ok().filter(|_| text.contains(['*', '?', '['])) else {
                found.iter_mut().for_each(|path| path.push(text_path(component)));
                continue;
            };
            let matches_in = |parent: &PathBuf| {
                let folder = if parent.as_os_str().is_empty() { Path::new(".") } else { parent };
                let entries = self.list(folder).unwrap_or_default();
                let names = entries.iter().filter_map(|entry| entry.file_name());
                let names = names.filter(|name| wildcard.matches_with(&path_text(name), options));
                names.map(|name| parent.join(name)).collect::<Vec<_>>()
            };
            found = found.iter().flat_map(matches_in).collect();
        }
        found.retain(|path| self.symlink_metadata(path).is_ok());
        found
    }

    /// Replaces a leading `~` or `~name` with that home folder, if there is one.
    fn expand_home(&self, path: &str) -> PathBuf {
        let of_account = |user: &str| nix::unistd::User::from_name(user).ok()?.map(|user| path_text(user.dir));
        let home = |user: &str| Ok::<_, Infallible>(if user.is_empty() { self.env("HOME") } else { of_account(user) });
        let Ok(expanded) = expand::home(path, home);
        text_path(&expanded)
    }

    /// Replaces each `$NAME` and `${NAME}` that is set.
    fn expand_variables(&self, text: &str) -> String {
        let Ok(expanded) = expand::variables(text, |name| Ok::<_, Infallible>(self.env(name)));
        expanded
    }
}

/// An HTTP client, which this crate leaves to its user.
pub type Fetcher = Arc<dyn Fn(&Request, &Context) -> io::Result<Vec<u8>> + Send + Sync>;

/// The controller with no policy.
#[derive(Clone, Default)]
pub struct Unrestricted {
    pub context: Context,
    pub fetcher: Option<Fetcher>,
}

fn made_folder_of(path: &Path) -> io::Result<&Path> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder).map(|()| folder)
}

#[expect(unsafe_code, reason = "the standard library has no reverse lookup")]
fn has_name(address: IpAddr) -> bool {
    let address = rustix::net::SocketAddrAny::from(SocketAddr::new(address, 0));
    let mut name = [0; libc::NI_MAXHOST as usize];
    // SAFETY: each pointer comes with the length of what it points at, and no service is asked for.
    let status = unsafe {
        let (address, length, room) = (address.as_ptr().cast(), address.addr_len(), libc::NI_MAXHOST);
        libc::getnameinfo(address, length, name.as_mut_ptr(), room, std::ptr::null_mut(), 0, libc::NI_NAMEREQD)
    };
    status == 0
}

impl Controller for Unrestricted {
    fn open(&self, path: &Path) -> io::Result<fs::File> {
        fs::File::open(path)
    }

    fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        fs::metadata(path)
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<Metadata> {
        fs::symlink_metadata(path)
    }

    fn read_link(&self, path: &Path) -> io::Result<PathBuf> {
        fs::read_link(path)
    }

    fn list(&self, directory: &Path) -> io::Result<Vec<PathBuf>> {
        let mut paths = fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.sort();
        Ok(paths)
    }

    fn realpath(&self, path: &Path) -> io::Result<PathBuf> {
        fs::canonicalize(path)
    }

    fn write(&self, path: &Path, content: &[u8], mode: u32) -> io::Result<()> {
        let temporary = made_folder_of(path)?.join(format!(".playbox-{:016x}", fastrand::u64(..)));
        let mut file = fs::OpenOptions::new().write(true).create_new(true).mode(mode).open(&temporary)?;
        file.write_all(content).and_then(|()| fs::rename(&temporary, path)).inspect_err(|_| {
            let _ = fs::remove_file(&temporary);
        })
    }

    /// The lock is on the folder, since writing replaces the file.
    fn lock_for_writing(&self, path: &Path) -> io::Result<fs::File> {
        let folder = fs::File::open(made_folder_of(path)?)?;
        folder.lock().map(|()| folder)
    }

    fn env(&self, name: &str) -> Option<String> {
        std::env::var_os(name).map(path_text)
    }

    fn run(&self, program: &Program) -> io::Result<Output> {
        program.command().output()
    }

    fn spawn(&self, program: &Program) -> io::Result<Child> {
        program.command().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()
    }

    fn resolves(&self, name: &str) -> io::Result<bool> {
        Ok(name.parse().map_or_else(|_| (name, 0).to_socket_addrs().is_ok(), has_name))
    }

    fn fetch(&self, request: &Request) -> io::Result<Vec<u8>> {
        match &self.fetcher {
            Some(fetcher) => fetcher(request, &self.context),
            None => Err(io::Error::new(io::ErrorKind::Unsupported, "URLs cannot be fetched here")),
        }
    }
}
