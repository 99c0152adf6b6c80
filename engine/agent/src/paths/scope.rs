//! What a session may read and write, and the check that every path passes.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use playbox_spelling::{path_text, text_path};
use rustix::io::Errno;

use super::place::Place;
use super::planted::Planters;
use crate::halt::{Describe, Halt, Outcome};
use crate::host::Host;
use crate::lock;
use crate::protocol::{Denial, Need, Scope, SessionSettings, program_folders};

/// A session's scopes, each resolved once to a path without links.
pub(crate) struct Scopes {
    directory: PathBuf,
    uid: u32,
    granted: Vec<Granted>,
    /// What has been allowed since the session began.
    widened: Mutex<Vec<Granted>>,
    privileges: Mutex<Vec<Need>>,
    probing: Option<Probing>,
    /// The links that lead to the scopes, which may be inspected like the folders above them.
    approaches: Vec<PathBuf>,
    read_only: bool,
    pub(crate) planters: Planters,
    pub(crate) scratch: OnceLock<PathBuf>,
}

struct Granted {
    path: PathBuf,
    tree: bool,
    writable: bool,
}

/// Whether `path` is `original` followed by `.PID.DATE@TIME~`, which is how Ansible names backups.
fn is_backup(path: &Path, original: &Path) -> bool {
    let added = path.as_os_str().as_encoded_bytes().strip_prefix(original.as_os_str().as_encoded_bytes());
    added.is_some_and(|added| {
        added.starts_with(b".")
            && added.ends_with(b"~")
            && added.iter().filter(|it| !it.is_ascii_digit()).eq(b"..--@::~")
    })
}

/// Whose metadata a probing session may see, by their spelling.
struct Probing {
    /// With all that is directly in them.
    program_folders: Vec<PathBuf>,
    /// With the folders above them.
    landmarks: [PathBuf; 4],
}

impl Probing {
    fn new(host: &Host, settings: &SessionSettings) -> Self {
        let mut variables = settings.environment.iter().rev().chain(&host.info.environment);
        let path = variables.find(|(name, _)| name == "PATH").map(|(_, path)| path.as_str());
        let home = text_path(&host.info.home);
        Self {
            program_folders: program_folders(path).map(text_path).collect(),
            landmarks: [host.directory.clone(), home, "/tmp".into(), "/var/tmp".into()],
        }
    }

    fn shows(&self, path: &Path) -> bool {
        self.program_folders.iter().any(|folder| path.parent() == Some(folder))
            || self.program_folders.iter().chain(&self.landmarks).any(|known| known.starts_with(path))
    }
}

pub(crate) fn deny<T>(asked: &str, resolved: &Path, need: Need) -> Outcome<T> {
    Err(Halt::Denied(Denial { path: asked.into(), resolved: path_text(resolved), need }))
}

impl Scopes {
    pub fn resolve(host: &Host, settings: &SessionSettings) -> Self {
        let privileges = [
            (Need::OutsideLinks, settings.outside_links),
            (Need::HardLinks, settings.hard_links),
            (Need::Devices, settings.devices),
            (Need::Setuid, settings.setuid),
        ];
        let mut scopes = Self {
            directory: host.directory.clone(),
            uid: host.info.uid,
            granted: Vec::new(),
            widened: Mutex::default(),
            privileges: Mutex::new(privileges.into_iter().filter_map(|(need, has)| has.then_some(need)).collect()),
            probing: settings.probing.then(|| Probing::new(host, settings)),
            approaches: Vec::new(),
            read_only: settings.read_only,
            planters: Planters::new(settings.login_uid),
            scratch: OnceLock::new(),
        };
        settings.write.iter().for_each(|scope| scopes.grant(scope, true));
        settings.read.iter().for_each(|scope| scopes.grant(scope, false));
        scopes
    }

    fn grant(&mut self, scope: &Scope, writable: bool) {
        let needless = self.granted.iter().any(|granted| granted.tree && granted.path.parent().is_none());
        if needless || scope.path.is_empty() {
            return;
        }
        if scope.path == "/" {
            return self.granted.push(Granted { path: "/".into(), tree: scope.tree, writable });
        }
        // A path that is itself a link grants both where it leads and the link.
        for follow in [true, false] {
            let Ok(place) = self.find(&scope.path, follow) else { return };
            self.granted.push(Granted { path: place.path, tree: scope.tree, writable });
            if place.links.is_empty() {
                return;
            }
            self.approaches.extend(place.links);
        }
    }

    /// The path is not resolved anew, so what is allowed is the very place that was refused.
    pub(crate) fn widen(&self, denial: &Denial) {
        let (writable, tree) = match denial.need {
            Need::Read => (false, false),
            Need::ReadTree => (false, true),
            Need::Write => (true, false),
            Need::WriteTree => (true, true),
            Need::Changes => return,
            privilege => return lock(&self.privileges).push(privilege),
        };
        lock(&self.widened).push(Granted { path: text_path(&denial.resolved), tree, writable });
    }

    pub(crate) fn is_probing(&self) -> bool {
        self.probing.is_some()
    }

    /// Whether the session has a need that is for no one path, such as `Setuid`.
    pub(crate) fn permit(&self, privilege: Need) -> bool {
        lock(&self.privileges).contains(&privilege)
    }

    fn any_granted(&self, test: impl Fn(&Granted) -> bool) -> bool {
        self.granted.iter().any(&test) || lock(&self.widened).iter().any(&test)
    }

    /// Finds a path, without checking it.
    pub(crate) fn find(&self, asked: &str, follow: bool) -> Outcome<Place> {
        let mut place = self.find_absolute(&self.directory.join(text_path(asked).into_os_string()), follow)?;
        if asked.is_empty() {
            place.obstacle = Some(Errno::NOENT);
        }
        Ok(place)
    }

    pub(crate) fn find_absolute(&self, path: &Path, follow: bool) -> Outcome<Place> {
        Place::find(path, follow, self.uid).describe("open", "/")
    }

    pub(crate) fn in_scratch(&self, path: &Path) -> bool {
        self.scratch.get().is_some_and(|scratch| path.starts_with(scratch))
    }

    /// Whether the scopes meet `need` at the resolved `path`, check mode aside.
    pub(crate) fn cover(&self, path: &Path, need: Need) -> bool {
        let (writing, whole) =
            (matches!(need, Need::Write | Need::WriteTree), matches!(need, Need::ReadTree | Need::WriteTree));
        let covers = |granted: &Granted| {
            (granted.tree && path.starts_with(&granted.path))
                || (!whole && (path == granted.path || (granted.writable && is_backup(path, &granted.path))))
        };
        self.any_granted(|granted| (granted.writable || !writing) && covers(granted)) || self.in_scratch(path)
    }

    pub(crate) fn require(&self, asked: &str, path: &Path, need: Need) -> Outcome<()> {
        if !self.cover(path, need) {
            return deny(asked, path, need);
        }
        match need {
            Need::Write | Need::WriteTree => self.require_changes(asked, path),
            _ => Ok(()),
        }
    }

    pub(crate) fn require_changes(&self, asked: &str, path: &Path) -> Outcome<()> {
        if self.read_only && !self.in_scratch(path) { deny(asked, path, Need::Changes) } else { Ok(()) }
    }

    /// Whether `path` is a folder above something writable, which may be created.
    pub(crate) fn is_above_writable(&self, path: &Path) -> bool {
        self.any_granted(|granted| granted.writable && granted.path.starts_with(path))
    }

    pub(crate) fn holds_writable(&self, folder: &Path) -> bool {
        self.any_granted(|granted| granted.writable && granted.path.parent() == Some(folder))
    }

    /// Finds a path whose metadata alone is wanted.
    pub(crate) fn to_describe(&self, asked: &str, follow: bool) -> Outcome<Place> {
        let place = self.find(asked, follow)?;
        self.require_describable(asked, &place.path).map(|()| place)
    }

    pub(crate) fn require_describable(&self, asked: &str, path: &Path) -> Outcome<()> {
        let is_approach = self.any_granted(|granted| granted.path.starts_with(path))
            || self.approaches.iter().chain(self.scratch.get()).any(|known| known.starts_with(path));
        let is_shown = |probing: &Probing| {
            probing.shows(path)
                || probing.shows(&self.directory.join(text_path(asked)))
                || path.parent().is_some_and(|folder| self.cover(folder, Need::Read))
        };
        match is_approach || self.probing.as_ref().is_some_and(is_shown) {
            true => Ok(()),
            false => self.require(asked, path, Need::Read),
        }
    }

    pub(crate) fn to_observe(&self, asked: &str, follow: bool, need: Need) -> Outcome<Place> {
        let place = self.find(asked, follow)?;
        self.require(asked, &place.path, need)?;
        Ok(place)
    }

    /// Finds a path that takes part in a change.
    pub(crate) fn to_change(&self, asked: &str, follow: bool, need: Need) -> Outcome<Place> {
        let place = self.to_observe(asked, follow, need)?;
        self.planters.refuse(asked, &place)?;
        Ok(place)
    }

    /// Where a Unix socket is. It must be writable, but talking to it changes no file.
    pub fn socket(&self, asked: &str) -> Outcome<PathBuf> {
        let place = self.find(asked, true)?;
        if !self.cover(&place.path, Need::Write) {
            if self.is_probing() && matches!(place.metadata(), Ok(None)) {
                return Err(Errno::NOENT).describe("connect to", asked);
            }
            return deny(asked, &place.path, Need::Write);
        }
        self.planters.refuse(asked, &place)?;
        Ok(place.path)
    }
}
