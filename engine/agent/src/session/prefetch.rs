//! Answers the reads of many tasks to come, behind the reply to a call.

use std::sync::Arc;

use serde_bytes::ByteBuf;

use crate::protocol::{Call, Details, Kind, Query, Reply, SessionSettings, decode};
use crate::{Agent, Cancel, NoSources, Session};

/// No larger file is read or hashed on a guess.
const LARGEST_FILE: u64 = 4 << 20;

/// Past this many bytes of replies, the rest wait for their own tasks.
const LARGEST_BATCH: u64 = 16 << 20;

/// The same, behind a call that has its own purpose. The same reads may ride behind each of many.
const LARGEST_RIDE: u64 = 256 << 10;

/// How many bytes are hashed in the time that one takes to travel.
const HASHED_PER_SENT: u64 = 16;

/// Adds the answers to `requests`, each a session's settings and a call, encoded. They are answered in order.
pub fn follow(agent: &Arc<Agent>, reply: Reply, requests: &[ByteBuf], stands_alone: bool, cancel: &Cancel) -> Reply {
    if requests.is_empty() || matches!(reply, Reply::Stopped(_)) || agent.is_due() {
        return reply;
    }
    let Ok(encoded) = postcard::to_stdvec(&reply) else { return reply };
    let mut left = if stands_alone { LARGEST_BATCH } else { LARGEST_RIDE };
    let answer = |request: &ByteBuf| {
        let (settings, call): (SessionSettings, Call) = decode(request).ok().filter(|_| left > 0)?;
        let session = Session::new(agent.clone(), settings);
        let ask = |call| session.call(call, &mut NoSources, &mut drop, cancel);
        let read = match &call {
            Call::Inspect(queries) => bytes_to_read(queries, ask)?,
            call => call.can_be_prefetched().then_some(0)?,
        };
        let reply =
            Some(ask(call)).filter(|reply| !matches!(reply, Reply::Cancelled | Reply::Denied(_) | Reply::Failed(_)))?;
        let encoded = postcard::to_stdvec(&reply).ok()?;
        left = left.saturating_sub(encoded.len() as u64 + read / HASHED_PER_SENT);
        Some(ByteBuf::from(encoded))
    };
    Reply::Followed(encoded.into(), requests.iter().map(answer).collect())
}

/// It is `None` if that is not cheap. A file that claims to be empty may be one of the kernel's, whose reading can
/// block or consume.
fn bytes_to_read(queries: &[Query], ask: impl Fn(Call) -> Reply) -> Option<u64> {
    let reading = queries.iter().filter(|query| query.details.content || query.checksum.is_some());
    let metadata_only = |query: &Query| Query {
        path: query.path.clone(),
        details: Details { follow: query.details.follow, content: false, access: false, extended: false },
        checksum: None,
    };
    let Reply::Inspected(entries) = ask(Call::Inspect(reading.map(metadata_only).collect())) else { return None };
    let files = entries.iter().flatten().flatten().filter(|entry| entry.kind == Kind::File);
    files.map(|file| Some(file.size).filter(|size| (1..=LARGEST_FILE).contains(size))).sum()
}
