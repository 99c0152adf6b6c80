//! Answering the operations of `protocol::posix`.

use super::{Resource, Session};
use crate::context::Context;
use crate::halt::{Outcome, fail};
use crate::lock;
use crate::posix::descriptors::Descriptor;
use crate::posix::{children, names, observing};
use crate::process::Program;
use crate::protocol::posix::Operation;
use crate::protocol::{ErrorKind, Handle, Milliseconds, Reply};

impl Session {
    pub(super) fn answer_posix(&self, context: Context, operation: Operation) -> Outcome<Reply> {
        let done = |()| Reply::Done;
        Ok(match operation {
            Operation::Describe(query) => Reply::Inspected(vec![Ok(observing::describe(context, &query)?)]),
            Operation::List(path) => Reply::Names(observing::list(context, &path)?),
            Operation::Resolve(path) => Reply::Path(observing::resolve(context, &path)?),
            Operation::FolderForTemporary(path) => Reply::Path(observing::folder_for_temporary(context, &path)?),
            Operation::Zone(name) => Reply::Bytes(observing::zone(name.as_deref())?),
            Operation::Open(opening) => {
                let file = self.hold(|| Descriptor::open(context, &opening).map(Resource::Descriptor))?;
                Reply::Described(file, Box::new(self.on_file(file, |file| file.status())?))
            }
            Operation::Status(file) => Reply::Inspected(vec![Ok(Some(self.on_file(file, |file| file.status())?))]),
            Operation::Read { file, offset, length } => {
                Reply::Bytes(self.on_file(file, |file| file.read(offset, length))?)
            }
            Operation::Write { file, truncate, offset, bytes } => {
                Reply::Number(self.on_file(file, |file| file.write(truncate, offset, &bytes))?)
            }
            Operation::Copy { from, to, length } => {
                let source = self.on_file(from.0, |file| file.shared_at(from.1))?;
                Reply::Number(self.on_file(to.0, |file| file.copy_from(&source, to.1, length))?)
            }
            Operation::Truncate(file, length) => self.on_file(file, |file| file.truncate(length)).map(done)?,
            Operation::Sync(file) => self.on_file(file, |file| file.sync()).map(done)?,
            Operation::Lock { file, locking, range } => {
                self.on_file(file, |file| file.lock(locking, range)).map(done)?
            }
            Operation::MakeFolder { path, mode, umask } => names::make_folder(context, &path, mode, umask).map(done)?,
            Operation::Symlink(link) => names::symlink(context, &link).map(done)?,
            Operation::HardLink(link) => names::hard_link(context, &link).map(done)?,
            Operation::Remove { path, is_folder } => names::remove(context, &path, is_folder).map(done)?,
            Operation::ListAttributes { path, follow } => Reply::Paths(names::list_attributes(context, &path, follow)?),
            Operation::GetAttribute { path, follow, name } => {
                Reply::Bytes(names::get_attribute(context, &path, follow, &name)?)
            }
            Operation::SetAttribute { path, follow, name, value, flags } => {
                names::set_attribute(context, (&path, follow), &name, value.as_deref(), flags).map(done)?
            }
            Operation::Start { command, input_ends, patience } => {
                let child = self.hold(|| {
                    let mut program = Program::start(context, command)?;
                    program.write(&[], input_ends).map(|()| Resource::Child(program))
                })?;
                self.watch(context, child, patience, false)?
            }
            Operation::Watch { child, patience, is_eager } => self.watch(context, child, patience, is_eager)?,
            Operation::Release(child) => {
                using!(self, child, Resource::Child(program) => program.release().map(done)?)
            }
            Operation::Signal(child, signal) => {
                using!(self, child, Resource::Child(program) => program.signal(signal).map(done)?)
            }
        })
    }

    fn on_file<T>(&self, file: Handle, act: impl FnOnce(&mut Descriptor) -> Outcome<T>) -> Outcome<T> {
        using!(self, file, Resource::Descriptor(file) => act(file))
    }

    fn watch(&self, context: Context, child: Handle, patience: Milliseconds, is_eager: bool) -> Outcome<Reply> {
        let progress = using!(self, child, Resource::Child(program) => children::watch(context, (child, program), patience, is_eager)?);
        if progress.status.is_some() {
            lock(&self.handles).remove(&child);
        }
        Ok(Reply::Progress(progress))
    }
}
