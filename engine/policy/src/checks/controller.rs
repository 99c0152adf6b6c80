//! The engine's own reach into the runner: lookups, includes, sources, scripts and logs.

use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Output};
use std::sync::Arc;

use playbox_context::Context;
use playbox_template::controller::{Controller, Program, Request, Unrestricted};

use super::Checks;
use crate::address::Endpoint;
use crate::audit::{Kind, Record};
use crate::folders::{is_looked_for, resolve};
use crate::refusal::{Refusal, require};

/// A controller with the policy and the audit log on it.
pub(crate) struct Checked {
    pub checks: Arc<Checks>,
    pub inner: Unrestricted,
}

impl Checked {
    fn admit_program(&self, program: &Program) -> io::Result<()> {
        let name = program.path.to_string_lossy();
        let verdict = self.checks.ask(|policy| policy.admit_program(&name));
        self.checks.settle(&self.inner.context, verdict, || Record::on_runner("engine.run", Kind::Run, &name))?;
        Ok(())
    }

    fn reading<T>(&self, call: &str, path: &Path, follow: bool, read: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
        let place = resolve(path, follow).end;
        let verdict = self.checks.ask(|policy| policy.folders.admit_read(&place));
        if verdict.is_err() && is_looked_for(&place) {
            return Err(io::ErrorKind::NotFound.into());
        }
        if let (Err(refusal), true) = (&verdict, call != "engine.open") {
            // `fileglob`, `is file` and every search take a refusal to mean that nothing is there.
            self.inner.context.warn(playbox_value::Diagnostic::warning(refusal.to_string()));
        }
        // A search tries many paths where there is nothing.
        let answer = if verdict.is_ok() { Some(read()?) } else { None };
        self.checks.settle(&self.inner.context, verdict, || Record::on_runner(call, Kind::Read, place.display()))?;
        answer.ok_or(io::ErrorKind::PermissionDenied.into())
    }

    fn admit_write(&self, call: &str, path: &Path, follow: bool) -> io::Result<()> {
        let place = resolve(path, follow).end;
        let verdict = self.checks.ask(|policy| policy.folders.admit_write(&place));
        Ok(self
            .checks
            .settle(&self.inner.context, verdict, || Record::on_runner(call, Kind::Write, place.display()))?)
    }
}

impl Controller for Checked {
    fn within(&self, context: &Context) -> Option<Arc<dyn Controller>> {
        let inner = Unrestricted { context: context.clone(), fetcher: self.inner.fetcher.clone() };
        Some(Arc::new(Self { checks: self.checks.clone(), inner }))
    }

    fn open(&self, path: &Path) -> io::Result<File> {
        self.reading("engine.open", path, true, || self.inner.open(path))
    }

    fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        self.reading("engine.inspect", path, true, || self.inner.metadata(path))
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<Metadata> {
        self.reading("engine.inspect", path, false, || self.inner.symlink_metadata(path))
    }

    fn read_link(&self, path: &Path) -> io::Result<PathBuf> {
        self.reading("engine.inspect", path, false, || self.inner.read_link(path))
    }

    fn list(&self, directory: &Path) -> io::Result<Vec<PathBuf>> {
        self.reading("engine.list", directory, true, || self.inner.list(directory))
    }

    fn realpath(&self, path: &Path) -> io::Result<PathBuf> {
        self.reading("engine.inspect", path, true, || self.inner.realpath(path))
    }

    fn write(&self, path: &Path, content: &[u8], mode: u32) -> io::Result<()> {
        self.admit_write("engine.write", path, false)?;
        self.inner.write(path, content, mode)
    }

    fn lock_for_writing(&self, path: &Path) -> io::Result<File> {
        self.admit_write("engine.lock", path, false)?;
        self.inner.lock_for_writing(path)
    }

    fn append(&self, path: &Path) -> io::Result<File> {
        self.admit_write("engine.append", path, true)?;
        self.inner.append(path)
    }

    fn env(&self, name: &str) -> Option<String> {
        self.variable(name).ok().flatten()
    }

    fn variable(&self, name: &str) -> io::Result<Option<String>> {
        let value = self.inner.env(name);
        let verdict = require(value.is_some() || !self.checks.hidden.contains(name), || {
            Refusal::lacking("environment", format_args!("read the variable {name}"), name)
        });
        // The engine reads these for itself, whatever the playbook does.
        let is_routine = ["HOME", "USER", "TERM", "NO_COLOR", "XDG_CACHE_HOME"].contains(&name);
        if !is_routine && (value.is_some() || verdict.is_err()) {
            self.checks
                .settle(&self.inner.context, verdict, || Record::on_runner("engine.variable", Kind::Variable, name))?;
        }
        Ok(value)
    }

    fn run(&self, program: &Program) -> io::Result<Output> {
        self.admit_program(program).and_then(|()| self.inner.run(program))
    }

    fn spawn(&self, program: &Program) -> io::Result<Child> {
        self.admit_program(program).and_then(|()| self.inner.spawn(program))
    }

    /// A query can carry data out, and a job has no resolver of its own.
    fn resolves(&self, name: &str) -> io::Result<bool> {
        let verdict = self.checks.ask(|_| Err(Refusal::for_good("network", format_args!("look up the name {name}"))));
        self.checks.settle(&self.inner.context, verdict, || Record::on_runner("engine.resolve", Kind::Other, name))?;
        self.inner.resolves(name)
    }

    fn fetch(&self, request: &Request) -> io::Result<Vec<u8>> {
        if let Some(endpoint) = Endpoint::from_url(&request.url) {
            let verdict = self.checks.ask(|policy| policy.admit_destination(&endpoint, None));
            self.checks
                .settle(&self.inner.context, verdict, || Record::on_runner("engine.fetch", Kind::Connect, &endpoint))?;
        }
        self.inner.fetch(request)
    }
}
