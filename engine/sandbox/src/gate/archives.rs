//! `archives`. The agent holds the archive and each change to the task's scopes.

use playbox_transport::protocol;

use super::convert::Convert;
use super::files::Side;
use super::sources::Streams;
use super::wit::archives::{self, Format, Member};
use super::wit::files::{Applied, Change, Content, Stopped};
use super::{Answer, Call, Gate, relay};
use crate::Stop;

impl archives::Host for Gate {
    fn examine(&mut self, archive: String) -> Answer<(Format, Vec<Member>)> {
        relay("archives.examine", self.machine.examine_archive(archive))
    }

    fn extract(&mut self, archive: String, changes: Vec<Change>) -> Call<Result<Vec<Applied>, Stopped>> {
        const CALL: &str = "archives.extract";
        let mut streams = Streams::new(self);
        let mut admit = |change: Change| {
            // To the agent, an archive's members take the place of the controller's files.
            let member = match &change {
                Change::Write(write) => match write.content {
                    Content::Member(number) => Some(number),
                    Content::Source(_) => {
                        return Err(Stop::Trapped(format!("`{CALL}` cannot stream a controller's file")));
                    }
                    _ => None,
                },
                _ => None,
            };
            let mut admitted = self.admit_change(CALL, Side::Machine, change, &mut streams)?;
            if let (protocol::Change::Write(write), Some(number)) = (&mut admitted, member) {
                write.content = protocol::Content::Source(number);
            }
            Ok(admitted)
        };
        let changes = changes.into_iter().map(&mut admit).collect::<Result<_, _>>()?;
        relay(CALL, self.machine.extract(archive, changes))
    }

    fn pack(&mut self, format: Format, members: Vec<(String, String)>) -> Answer<String> {
        relay("archives.pack", self.machine.pack(format.convert(), members))
    }
}
