//! The frames that the controller and the agent read from each other.
#![no_main]

use playbox_agent::protocol::{Reply, decode};
use playbox_agent::remote::wire::{FromAgent, Inbox, ToAgent};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop((decode::<FromAgent>(bytes), decode::<ToAgent>(bytes), decode::<Reply>(bytes)));
    let mut inbox = Inbox::default();
    drop(inbox.fill(bytes));
    while let Ok(Some(_)) = inbox.message::<FromAgent>() {}
});
