//! The code that an interpreter can import: what the binary carries, and folders of the controller.

use std::collections::HashMap;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use playbox_spelling::{path_text, text_path};
use playbox_transport::protocol;
use serde::Deserialize;
use serde_json::json;

use super::message::Message;
use crate::Stop;

/// The guest sees the controller's path P as this and P.
const CODE: &str = "/playbox-code";

/// Where the guest is told that our own files are.
const GUEST: &str = "/playbox-guest";

/// Linux's `ENOENT`.
const MISSING: i32 = 2;

/// By their paths below `guest/`.
pub(crate) static GUEST_FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/guest.rs"));

/// The controller's folders of code. It decides what may be read: the guest can ask for any absolute path.
pub trait Files: Send + Sync {
    /// The size of a file, or `None` for a folder.
    fn size(&self, path: &Path) -> io::Result<Option<u64>>;
    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>>;
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;
}

/// Turns source into marshalled code, in an interpreter that has run nothing else.
pub(crate) trait Compiler {
    /// It is empty if the source is wrong. With `split`, it is a module's imports, and apart from them the rest.
    fn compile(&self, name: &str, source: &[u8], split: bool) -> Result<Vec<u8>, Stop>;
}

pub struct Library {
    files: Box<dyn Files>,
    compiled: Mutex<HashMap<Wanted, Vec<u8>>>,
}

#[derive(Clone, PartialEq, Eq, Hash, Deserialize)]
struct Wanted {
    path: String,
    #[serde(default)]
    split: bool,
}

impl Library {
    pub fn new(files: impl Files + 'static) -> Self {
        Self { files: Box::new(files), compiled: Mutex::default() }
    }

    /// Where the guest sees a path of the controller.
    pub fn guest_path(path: &Path) -> String {
        format!("{CODE}{}", path_text(Self::plain(path)))
    }

    /// A path as [`Files`] is asked for it: absolute, and with `..` taken by its spelling, so that it follows no link.
    pub fn plain(path: &Path) -> PathBuf {
        let mut plain = PathBuf::new();
        for part in std::path::absolute(path).unwrap_or_default().components() {
            match part {
                Component::ParentDir => drop(plain.pop()),
                part => plain.push(part),
            }
        }
        plain
    }

    pub(crate) fn answer(&self, compiler: &dyn Compiler, call: &str, request: &Message) -> Result<Message, Stop> {
        let wanted: Wanted = request.fields()?;
        let missing = || {
            let error = protocol::Error::new(protocol::ErrorKind::NotFound, "No such file or directory".to_owned());
            Message::failed(protocol::Error { code: Some(MISSING), ..error })
        };
        let Some(path) = controller_path(&wanted.path) else { return Ok(missing()) };
        let bytes = |body| Message::default().with(body);
        let answer = match call {
            "code.stat" => self
                .files
                .size(&path)
                .map(|size| Message::of(json!({"is_folder": size.is_none(), "size": size.unwrap_or(0)}))),
            "code.find" => Ok(self.find(&path)),
            "code.list" => self.list(&path),
            "code.read" => self.files.read(&path).map(bytes),
            "code.compile" => self.compiled(compiler, wanted, &path)?.map(bytes),
            _ => return Err(Stop::Trapped(format!("there is no call `{call}`"))),
        };
        Ok(answer.unwrap_or_else(|_| missing()))
    }

    /// What importing `stem` would find.
    fn find(&self, stem: &Path) -> Message {
        let is_file = |path: PathBuf| matches!(self.files.size(&path), Ok(Some(_)));
        let is_folder = matches!(self.files.size(stem), Ok(None));
        Message::of(match () {
            () if is_folder && is_file(stem.join("__init__.py")) => Some("package"),
            () if is_file(stem.with_added_extension("py")) => Some("module"),
            () => is_folder.then_some("folder"),
        })
    }

    fn list(&self, folder: &Path) -> io::Result<Message> {
        let (mut folders, mut files) = (Vec::new(), Vec::new());
        for path in self.files.list(folder)? {
            let name = path_text(path.file_name().unwrap_or_default());
            match self.files.size(&path) {
                Ok(None) => folders.push(name),
                Ok(Some(_)) => files.push(name),
                Err(_) => {}
            }
        }
        Ok(Message::of(json!({"folders": folders, "files": files})))
    }

    fn compiled(&self, compiler: &dyn Compiler, wanted: Wanted, path: &Path) -> Result<io::Result<Vec<u8>>, Stop> {
        let known = || self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(code) = known().get(&wanted) {
            return Ok(Ok(code.clone()));
        }
        let code = match self.files.read(path) {
            Ok(source) => compiler.compile(&Self::guest_path(path), &source, wanted.split)?,
            Err(error) => return Ok(Err(error)),
        };
        // Each file is kept once, however many ways the guest finds to spell it.
        if wanted.path == Self::guest_path(path) {
            known().insert(wanted, code.clone());
        }
        Ok(Ok(code))
    }
}

fn controller_path(path: &str) -> Option<PathBuf> {
    Some(Library::plain(&Path::new("/").join(text_path(path).strip_prefix(CODE).ok()?)))
}

pub(crate) fn boot_script() -> &'static str {
    include_str!("../../guest/playbox/boot.py")
}

/// Without a path, lists our own files and the standard library's. With one, gives that file's code.
pub(crate) fn embedded(compiler: &dyn Compiler, request: &Message) -> Result<Message, Stop> {
    let standard = playbox_cpython::standard_library;
    let Some(path) = request.head["path"].as_str() else {
        let standard: Vec<_> = standard().map(|(path, _)| path).collect();
        return Ok(Message::of(
            json!({"guest": Vec::from_iter(GUEST_FILES.iter().map(|(path, _)| path)), "standard": standard}),
        ));
    };
    let code = match GUEST_FILES.iter().find(|(known, _)| *known == path && request.head["guest"] == true) {
        Some((_, source)) => compiler.compile(&format!("{GUEST}/{path}"), source.as_bytes(), false)?,
        None => standard().find(|(known, _)| *known == path).map(|(_, code)| code.to_vec()).unwrap_or_default(),
    };
    Ok(Message::default().with(code))
}
