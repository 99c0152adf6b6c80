//! `files` and `controller`. The agent at each end holds them to the task's scopes.

use playbox_manifest::Privilege;
pub(super) use playbox_transport::Side;
use playbox_transport::protocol;
use wasmtime::component::Resource;

use super::convert::Convert;
use super::sources::{Feed, Streams};
use super::wit::files::{self, Applied, Change, Content, Entry, Kind, Listing, Query, Stopped, Usage};
use super::wit::system::{Group, User};
use super::wit::types::Error;
use super::{Answer, Call, Gate, Open, ended, relay, wit};
use crate::Stop;

impl files::Host for Gate {
    fn inspect(&mut self, queries: Vec<Query>) -> Call<Vec<Result<Option<Entry>, Error>>> {
        relay("files.inspect", self.machine.inspect(queries.convert()))
    }

    fn walk(&mut self, root: Query, depth: Option<u32>) -> Answer<Listing> {
        relay("files.walk", self.machine.walk(root.convert(), depth))
    }

    fn glob(&mut self, pattern: String) -> Answer<Vec<String>> {
        relay("files.glob", self.machine.glob(pattern))
    }

    fn measure(&mut self, paths: Vec<String>) -> Call<Vec<Result<Usage, Error>>> {
        relay("files.measure", self.machine.measure(paths))
    }

    fn apply(&mut self, changes: Vec<Change>) -> Call<Result<Vec<Applied>, Stopped>> {
        self.apply_changes("files.apply", Side::Machine, changes, Vec::new())
    }

    fn apply_copying(
        &mut self,
        changes: Vec<Change>,
        originals: Vec<(u32, String)>,
    ) -> Call<Result<Vec<Applied>, Stopped>> {
        self.apply_changes("files.apply-copying", Side::Machine, changes, originals)
    }

    fn default_context(&mut self, path: String, kind: Kind) -> Answer<Option<String>> {
        relay("files.default-context", self.machine.default_context(path, kind.convert()))
    }

    fn umask(&mut self) -> Call<u32> {
        Ok(self.task.machine.info(&self.task.cancel).map_err(Stop::from)?.umask)
    }

    fn scratch(&mut self) -> Answer<String> {
        relay("files.scratch", self.machine.scratch())
    }
}

impl files::HostReader for Gate {
    fn open(&mut self, path: String) -> Answer<Resource<Open>> {
        self.keep_answer("files.reader.open", self.machine.reader_open(path))
    }

    fn read(&mut self, reader: Resource<Open>, offset: u64, length: u32) -> Answer<Vec<u8>> {
        relay_bytes("files.reader.read", self.machine.reader_read(self.handle(&reader)?, offset, length))
    }

    fn drop(&mut self, reader: Resource<Open>) -> Call<()> {
        self.close(reader)
    }
}

impl wit::controller::Host for Gate {
    fn inspect(&mut self, queries: Vec<Query>) -> Call<Vec<Result<Option<Entry>, Error>>> {
        relay("controller.inspect", self.controller.inspect(queries.convert()))
    }

    fn walk(&mut self, root: Query, depth: Option<u32>) -> Answer<Listing> {
        relay("controller.walk", self.controller.walk(root.convert(), depth))
    }

    fn accounts(&mut self, users: Vec<String>, groups: Vec<String>) -> Call<(Vec<Option<User>>, Vec<Option<Group>>)> {
        const CALL: &str = "controller.accounts";
        self.require(CALL, Privilege::System, "look up the controller's accounts")?;
        relay(CALL, self.controller.accounts(users, groups))
    }

    fn apply(&mut self, changes: Vec<Change>) -> Call<Result<Vec<Applied>, Stopped>> {
        self.apply_changes("controller.apply", Side::Controller, changes, Vec::new())
    }
}

/// Like `relay`, without a pass over the bytes.
pub(super) fn relay_bytes(call: &'static str, answer: playbox_transport::Answer<Vec<u8>>) -> Answer<Vec<u8>> {
    Ok(answer.map_err(ended(call))?.map_err(Convert::convert))
}

impl Gate {
    fn apply_changes(
        &self,
        call: &'static str,
        side: Side,
        changes: Vec<Change>,
        originals: Vec<(u32, String)>,
    ) -> Call<Result<Vec<Applied>, Stopped>> {
        let mut streams = Streams::new(self);
        let changes = changes.into_iter().map(|change| self.admit_change(call, side, change, &mut streams));
        let mut changes = changes.collect::<Result<Vec<_>, _>>()?;
        for (index, original) in originals {
            let attributes = match changes.get_mut(index as usize) {
                Some(protocol::Change::Write(write)) => &mut write.attributes,
                Some(protocol::Change::Update(update)) => &mut update.attributes,
                _ => return Err(Stop::Trapped(format!("`{call}` has no write or update at {index}")).into()),
            };
            attributes.original = Some(original);
        }
        let session = if side == Side::Machine { &self.machine } else { &self.controller };
        let applied = session.apply(changes, &mut streams);
        streams.finish()?;
        relay(call, applied)
    }

    pub(super) fn admit_change(
        &self,
        call: &'static str,
        side: Side,
        change: Change,
        streams: &mut Streams,
    ) -> Result<protocol::Change, Stop> {
        use protocol::Change as To;
        Ok(match change {
            Change::Write(write) => {
                if let Some(program) = write.validate.first() {
                    // A grant to run a program is for the task's machine only.
                    if side == Side::Controller {
                        return Err(Stop::Trapped("the module asked to run a program on the controller".to_owned()));
                    }
                    self.admit_program(call, program)?;
                }
                To::Write(protocol::Write {
                    path: write.path,
                    content: streams.add(write.content, side),
                    attributes: write.attributes.convert(),
                    follow: write.follow,
                    backup: write.backup,
                    exclusive: write.exclusive,
                    in_place_fallback: write.in_place_fallback,
                    validate: write.validate,
                })
            }
            Change::Append(bytes) => To::Append(bytes),
            Change::MakeDirectory(folder) => To::MakeDirectory(folder.convert()),
            Change::Symlink(link) => To::Symlink(link.convert()),
            Change::HardLink(link) => To::HardLink(link.convert()),
            Change::MakeNode(node) => To::MakeNode(node.convert()),
            Change::Update(update) => To::Update(update.convert()),
            Change::Rename(paths) => To::Rename(paths),
            Change::Remove(path) => To::Remove(path),
            Change::RemoveTree(path) => To::RemoveTree(path),
        })
    }
}

impl Streams<'_> {
    /// Takes on the content that the receiving side does not have itself.
    pub(super) fn add(&mut self, content: Content, receiver: Side) -> protocol::Content {
        match content {
            Content::Bytes(bytes) => protocol::Content::Bytes(bytes),
            Content::File(path) if receiver == Side::Machine => protocol::Content::File(path),
            Content::File(path) => self.feed(Feed::Download(path)),
            Content::Member(_) => self.feed(Feed::Nothing),
            Content::Source(file) => self.feed(Feed::Source(file)),
        }
    }
}
