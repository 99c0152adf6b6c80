//! The controller's files that the task named, in parameters that the manifest marks with `source`.

use crate::bindings::playbox::module::sources as wit;
pub use crate::bindings::playbox::module::sources::{Description, Member, MemberKind, Source, SourceFile};
use crate::files::{Content, READ_SIZE};
use crate::{Failure, Result};

impl Source {
    /// The value of a parameter that is not a list.
    pub fn of(parameter: &str) -> Self {
        Self { parameter: parameter.to_owned(), index: 0 }
    }

    /// Finds the source. Its first member is the source itself.
    pub fn describe(&self, follow: bool) -> Result<Description> {
        wit::describe(self, follow).map_err(|error| Failure::of(&self.parameter, error.message))
    }

    /// One of its files, by the `path` of a member. The source itself is `""`.
    pub fn file(&self, member: &str) -> SourceFile {
        SourceFile { source: self.clone(), member: member.to_owned() }
    }
}

impl SourceFile {
    /// Its bytes as something to write, which streams without entering the module.
    pub fn content(self) -> Content {
        Content::Source(self)
    }

    pub fn read_at(&self, offset: u64, length: u32) -> Result<Vec<u8>> {
        wit::read(self, offset, length).map_err(|error| Failure::of(&self.source.parameter, error.message))
    }

    pub fn read(&self) -> Result<Vec<u8>> {
        let mut bytes = self.read_at(0, READ_SIZE)?;
        let mut last = bytes.len();
        while last == READ_SIZE as usize {
            let more = self.read_at(bytes.len() as u64, READ_SIZE)?;
            last = more.len();
            bytes.extend(more);
        }
        Ok(bytes)
    }
}
