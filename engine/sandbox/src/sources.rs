//! The controller's files that a task names: finding them, describing them, and opening them to stream.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io::{self, Cursor, Read, Seek};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{SystemTime, UNIX_EPOCH};

use playbox_agent::protocol::{Algorithm, Error, ErrorKind};
use playbox_agent::{digest, lock};
use playbox_manifest::{self as manifest, Parameter, SourceKind};
use serde_json::Value;

use crate::arguments::Arguments;
use crate::bindings::wit::sources::{Description, Member, MemberKind, Source, SourceFile};
use crate::{Project, SourceFinder, Stop};

const VAULT_HEADER: &[u8] = b"$ANSIBLE_VAULT;";

/// Deeper than this, a tree is refused, so that walking it cannot overflow the stack.
const DEPTH_LIMIT: usize = 256;

/// What kind of controller file a parameter names in this task, if any.
pub fn kind(parameter: &Parameter, arguments: &Arguments) -> Option<SourceKind> {
    let is = |switch: &Option<String>, value| {
        switch.as_ref().is_some_and(|switch| arguments.values.get(switch) == Some(&Value::Bool(value)))
    };
    let off = is(&parameter.unless, true) || is(&parameter.only_if, false);
    parameter.source.filter(|_| !off)
}

/// The values of a parameter that may each name a file.
fn values(kind: SourceKind, given: &Value) -> Vec<&Value> {
    match given {
        _ if kind == SourceKind::Parts => {
            let parts = given.as_object().into_iter().flat_map(|parts| parts.values());
            let files = parts.map(|part| part.get("filename").filter(|_| part["content"].is_null()));
            files.map(|file| file.unwrap_or(&Value::Null)).collect()
        }
        Value::Array(elements) => elements.iter().collect(),
        single => vec![single],
    }
}

/// One task's sources, by parameter and index.
#[derive(Default)]
pub struct Found {
    roots: HashMap<(String, u32), Result<Root, playbox_value::Error>>,
    decrypt: bool,
}

struct Root {
    path: PathBuf,
    rendered: Option<Arc<[u8]>>,
}

pub trait Stream: Read + Seek {}
impl<T: Read + Seek> Stream for T {}

/// A source's bytes, as the machine should get them.
pub struct Opened {
    pub stream: Box<dyn Stream>,
    pub size: u64,
    /// Whether the bytes are the file's own.
    verbatim: bool,
}

impl Opened {
    fn from_memory(bytes: Arc<[u8]>) -> Self {
        Self { size: bytes.len() as u64, stream: Box::new(Cursor::new(bytes)), verbatim: false }
    }
}

impl Found {
    /// A file that is missing is left for the module to report, since the value may be a URL or optional.
    pub fn resolve(
        spec: &manifest::Module,
        arguments: &Arguments,
        sources: &dyn SourceFinder,
        with_defaults: bool,
    ) -> Result<Self, Stop> {
        let mut roots = HashMap::new();
        for (name, parameter) in &spec.parameters {
            let given = arguments.values.get(name).filter(|_| with_defaults || arguments.supplied.contains(name));
            let (Some(kind), Some(given)) = (kind(parameter, arguments), given) else { continue };
            for (index, value) in (0..).zip(values(kind, given)) {
                let Some(file) = value.get("path").unwrap_or(value).as_str() else { continue };
                let root = match kind {
                    SourceKind::File | SourceKind::Parts => {
                        sources.find(file).map(|path| Root { path, rendered: None })
                    }
                    SourceKind::Program => {
                        let program = shlex::Shlex::new(file).next().unwrap_or_default();
                        sources.find(&program).map(|path| Root { path, rendered: None })
                    }
                    SourceKind::Template => {
                        let options = value.as_object().unwrap_or(&arguments.values);
                        let (path, text) = sources.render(file, options).map_err(Stop::Source)?;
                        Ok(Root { path, rendered: Some(text.into()) })
                    }
                };
                roots.insert((name.clone(), index), root);
            }
        }
        Ok(Self { roots, decrypt: arguments.values.get("decrypt") != Some(&Value::Bool(false)) })
    }

    fn root(&self, source: &Source) -> Result<&Root, Error> {
        match self.roots.get(&(source.parameter.clone(), source.index)) {
            Some(root) => root.as_ref().map_err(|error| Error::new(ErrorKind::NotFound, error.to_string())),
            None => Err(Error::new(
                ErrorKind::NotFound,
                format!("The task names no controller file in `{}`", source.parameter),
            )),
        }
    }

    pub fn open(&self, file: &SourceFile, project: &dyn Project) -> Result<Opened, Error> {
        let root = self.root(&file.source)?;
        let member = playbox_spelling::text_path(&file.member);
        if !member.components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(Error::new(ErrorKind::Invalid, format!("`{}` is not a path below the source", file.member)));
        }
        let path = root.path.components().chain(member.components()).collect::<PathBuf>();
        match &root.rendered {
            Some(text) => Ok(Opened::from_memory(text.clone())),
            None => self.open_path(&path, project),
        }
    }

    fn open_path(&self, path: &Path, project: &dyn Project) -> Result<Opened, Error> {
        project.admit(path).map_err(refused)?;
        let mut file = File::open(path).map_err(unreadable(path))?;
        let mut text = Vec::with_capacity(VAULT_HEADER.len());
        (&mut file).take(VAULT_HEADER.len() as u64).read_to_end(&mut text).map_err(unreadable(path))?;
        if self.decrypt && text == VAULT_HEADER {
            file.read_to_end(&mut text).map_err(unreadable(path))?;
            return Ok(Opened::from_memory(project.decrypt(path, &text).map_err(refused)?.into()));
        }
        let size = file.rewind().and_then(|()| file.metadata()).map_err(unreadable(path))?.len();
        Ok(Opened { stream: Box::new(file), size, verbatim: true })
    }

    pub fn describe(
        &self,
        source: &Source,
        follow: bool,
        project: &dyn Project,
        checksums: &Checksums,
    ) -> Result<Description, Error> {
        let root = self.root(source)?;
        let metadata = fs::metadata(&root.path).map_err(unreadable(&root.path))?;
        let mut walk = Walk { found: self, root, project, checksums, follow, above: Vec::new(), members: Vec::new() };
        walk.add(&root.path, Path::new(""), &metadata)?;
        Ok(Description { path: playbox_spelling::path_text(&root.path), members: walk.members })
    }
}

struct Walk<'a> {
    found: &'a Found,
    root: &'a Root,
    project: &'a dyn Project,
    checksums: &'a Checksums,
    follow: bool,
    /// The device and inode of each folder that is being listed.
    above: Vec<(u64, u64)>,
    members: Vec<Member>,
}

impl Walk<'_> {
    fn add(&mut self, path: &Path, below: &Path, metadata: &Metadata) -> Result<(), Error> {
        let mut member = Member {
            path: playbox_spelling::path_text(below),
            kind: MemberKind::File,
            mode: metadata.mode() & 0o7777,
            uid: metadata.uid(),
            gid: metadata.gid(),
            size: 0,
            checksum: None,
            modified: metadata.mtime(),
            link_target: None,
        };
        if metadata.is_dir() {
            self.members.push(Member { kind: MemberKind::Directory, ..member });
            return self.add_content(path, below, metadata);
        } else if metadata.is_symlink() {
            member.kind = MemberKind::Symlink;
            member.link_target = Some(playbox_spelling::path_text(&fs::read_link(path).map_err(unreadable(path))?));
        } else if metadata.is_file() || fs::canonicalize(path).is_ok_and(|path| path == Path::new("/dev/null")) {
            let mut opened = match &self.root.rendered {
                Some(text) => Opened::from_memory(text.clone()),
                None => self.found.open_path(path, self.project)?,
            };
            member.size = opened.size;
            member.checksum = Some(self.checksums.of(&mut opened, metadata).map_err(unreadable(path))?);
        } else {
            return Err(Error::new(
                ErrorKind::Invalid,
                format!("{} is not a file, a folder or a link", path.display()),
            ));
        }
        self.members.push(member);
        Ok(())
    }

    fn add_content(&mut self, folder: &Path, below: &Path, metadata: &Metadata) -> Result<(), Error> {
        self.project.admit(folder).map_err(refused)?;
        if self.above.len() == DEPTH_LIMIT {
            return Err(Error::new(
                ErrorKind::TooLarge,
                format!("{} is more than {DEPTH_LIMIT} folders deep", folder.display()),
            ));
        }
        let names = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
        let mut names: Vec<_> = names.map_err(unreadable(folder))?;
        names.sort();
        self.above.push((metadata.dev(), metadata.ino()));
        for name in names {
            let path = folder.join(&name);
            let own = fs::symlink_metadata(&path).map_err(unreadable(&path))?;
            let target = (self.follow && own.is_symlink()).then(|| fs::metadata(&path).ok()).flatten();
            let target = target.filter(|target| !self.above.contains(&(target.dev(), target.ino())));
            self.add(&path, &below.join(name), &target.unwrap_or(own))?;
        }
        self.above.pop();
        Ok(())
    }
}

/// A file's device, inode, size, and when its status last changed.
type Version = (u64, u64, u64, i64, i64);

/// Hashes a large file once for all hosts.
#[derive(Default)]
pub struct Checksums(Mutex<HashMap<Version, Arc<Mutex<Option<String>>>>>);

impl Checksums {
    const WORTH_KEEPING: u64 = 64 << 10;

    fn of(&self, opened: &mut Opened, metadata: &Metadata) -> io::Result<String> {
        // Timestamps are coarse, so a file that has just changed could change again unseen.
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        let settled = now.saturating_sub(metadata.ctime().unsigned_abs()) >= 2;
        if !(opened.verbatim && settled && opened.size >= Self::WORTH_KEEPING) {
            return digest(Algorithm::Sha1, &mut opened.stream);
        }
        let version = (metadata.dev(), metadata.ino(), metadata.len(), metadata.ctime(), metadata.ctime_nsec());
        let slot = lock(&self.0).entry(version).or_default().clone();
        let mut slot = lock(&slot);
        match &*slot {
            Some(checksum) => Ok(checksum.clone()),
            None => Ok(slot.insert(digest(Algorithm::Sha1, &mut opened.stream)?).clone()),
        }
    }
}

pub fn unreadable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::from_io(format_args!("read {} on the controller", path.display()), error)
}

fn refused(error: playbox_value::Error) -> Error {
    Error::new(ErrorKind::PermissionDenied, error.to_string())
}
