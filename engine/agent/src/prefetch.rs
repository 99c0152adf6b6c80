//! Answers the reads of many tasks to come, in one round trip.

use std::sync::Arc;

use serde_bytes::ByteBuf;

use crate::protocol::{Call, Details, Kind, Query, Reply, SessionSettings, decode};
use crate::{Agent, Cancel, NoSources, Session};

/// No larger file is read or hashed on a guess.
const LARGEST_FILE: u64 = 4 << 20;

/// Past this many bytes of replies, the rest wait for their own tasks.
const LARGEST_BATCH: usize = 16 << 20;

/// Each request is a session's settings and a call, and each reply a `Reply`, encoded. They are answered in order.
pub fn answer(agent: &Arc<Agent>, requests: &[ByteBuf], cancel: &Cancel) -> Vec<Option<ByteBuf>> {
    let mut size = 0;
    let answer = |request: &ByteBuf| {
        let (settings, call): (SessionSettings, Call) = decode(request).ok().filter(|_| size < LARGEST_BATCH)?;
        let session = Session::new(agent.clone(), settings);
        let ask = |call| session.call(call, &mut NoSources, &mut drop, cancel);
        if !call.can_be_prefetched() || matches!(&call, Call::Inspect(queries) if !is_cheap(queries, ask)) {
            return None;
        }
        let reply =
            Some(ask(call)).filter(|reply| !matches!(reply, Reply::Cancelled | Reply::Denied(_) | Reply::Failed(_)))?;
        let encoded = postcard::to_stdvec(&reply).ok()?;
        size += encoded.len();
        Some(ByteBuf::from(encoded))
    };
    requests.iter().map(answer).collect()
}

/// A file that claims to be empty may be one of the kernel's, whose reading can block or consume.
fn is_cheap(queries: &[Query], ask: impl Fn(Call) -> Reply) -> bool {
    let reading = queries.iter().filter(|query| query.details.content || query.checksum.is_some());
    let metadata_only = |query: &Query| Query {
        path: query.path.clone(),
        details: Details { follow: query.details.follow, content: false, access: false, extended: false },
        checksum: None,
    };
    let Reply::Inspected(entries) = ask(Call::Inspect(reading.map(metadata_only).collect())) else { return false };
    entries.iter().flatten().flatten().all(|entry| entry.kind != Kind::File || (1..=LARGEST_FILE).contains(&entry.size))
}
