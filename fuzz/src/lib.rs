//! What the fuzz targets share. Run one with `make fuzz TARGET=template`.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Output;
use std::sync::{Arc, LazyLock};

use playbox_template::Engine;
use playbox_template::controller::{Controller, Program, Request};
use tempfile::TempDir;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().expect("a scratch folder"));

/// An engine that can read one file and nothing else, since a fuzzer will ask for anything.
pub fn engine_with(name: &str, content: &[u8]) -> (Arc<Engine>, PathBuf) {
    let path = FOLDER.path().join(name);
    fs::write(&path, content).expect("the scratch folder is writable");
    (Arc::new(Engine::new(Arc::new(OneFile(path.clone())), playbox_project::library(Arc::default()))), path)
}

pub fn engine() -> Engine {
    Engine::new(Arc::new(OneFile(PathBuf::new())), playbox_project::library(Arc::default()))
}

struct OneFile(PathBuf);

fn missing<T>() -> io::Result<T> {
    Err(io::ErrorKind::NotFound.into())
}

impl Controller for OneFile {
    fn open(&self, path: &Path) -> io::Result<File> {
        if path == self.0 { File::open(path) } else { missing() }
    }

    fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        if self.0.starts_with(path) { fs::metadata(path) } else { missing() }
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<Metadata> {
        self.metadata(path)
    }

    fn read_link(&self, _: &Path) -> io::Result<PathBuf> {
        missing()
    }

    fn list(&self, _: &Path) -> io::Result<Vec<PathBuf>> {
        missing()
    }

    fn realpath(&self, path: &Path) -> io::Result<PathBuf> {
        self.metadata(path).map(|_| path.to_owned())
    }

    fn write(&self, _: &Path, _: &[u8], _: u32) -> io::Result<()> {
        missing()
    }

    fn lock_for_writing(&self, _: &Path) -> io::Result<File> {
        missing()
    }

    fn env(&self, _: &str) -> Option<String> {
        None
    }

    fn run(&self, _: &Program) -> io::Result<Output> {
        missing()
    }

    fn fetch(&self, _: &Request) -> io::Result<Vec<u8>> {
        missing()
    }
}
