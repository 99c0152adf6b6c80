//! How an agent ends, and which of its programs it lets finish first.

use std::net::Shutdown;
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use super::{Begun, Job, Pending, Server, State};
use crate::protocol::{Call, Event, Reply};
use crate::remote::wire::{self, ToAgent};
use crate::{Cancel, NoSources, lock};

/// How long cleaning up may take, beyond the grace that programs were promised.
const CLEANUP: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    /// The controller said so. Only the programs of `async` jobs finish.
    Left,
    /// The controller is gone, and nobody asked for anything to stop. A program that changes the machine
    /// finishes, since a package manager that is stopped half way leaves the machine broken.
    Abandoned,
    /// Nothing is waited for.
    Signalled,
}

impl Ending {
    fn lets_finish(self, call: &Pending) -> bool {
        match self {
            Self::Left => call.changes && call.is_detached,
            Self::Abandoned => call.changes,
            Self::Signalled => false,
        }
    }
}

impl Server {
    pub(super) fn end(&'static self, ending: Ending) -> ! {
        self.output.close();
        self.end_routes(ending);
        if ending != Ending::Signalled {
            self.let_finish(ending);
        }
        self.agent.close();
        let mut state = lock(&self.state);
        self.end_sessions(&mut state, |_| true);
        // The grace of a program under `become` is known only to its own agent, which bounds the wait itself.
        let patience = state.longest_grace.saturating_add(CLEANUP);
        let state =
            self.finished.wait_while(state, |state| !state.routes.is_empty()).unwrap_or_else(PoisonError::into_inner);
        drop(self.finished.wait_timeout_while(state, patience, |state| state.busy > 0));
        self.output.say_farewell();
        std::process::exit(0)
    }

    /// Takes no more work, and has the agents behind this one end in the same way.
    fn end_routes(&self, ending: Ending) {
        let mut state = lock(&self.state);
        state.closing = true;
        // Calls that wait for more of a source end when its sender does.
        state.calls.values_mut().for_each(|call| call.pieces = None);
        let streams: Vec<_> = state.routes.values().cloned().collect();
        drop(state);
        for stream in streams {
            if ending != Ending::Abandoned {
                self.forward(&stream, &wire::frame(0, &ToAgent::Leave));
            }
            let _ = stream.shutdown(Shutdown::Write);
        }
    }

    fn let_finish(&'static self, ending: Ending) {
        let mut state = lock(&self.state);
        state.calls.values().filter(|call| !ending.lets_finish(call)).for_each(|call| call.cancel.cancel());
        let stays =
            |begun: &Begun| begun.is_detached || (ending == Ending::Abandoned && !begun.changing_children.is_empty());
        self.end_sessions(&mut state, |begun| !stays(begun));
        let is_running = |state: &mut State| state.calls.values().any(|call| ending.lets_finish(call));
        let state = self.finished.wait_while(state, is_running).unwrap_or_else(PoisonError::into_inner);
        let parents: Vec<_> =
            state.sessions.values().map(|begun| (begun.session.clone(), begun.changing_children.clone())).collect();
        drop(state);
        for (session, children) in parents {
            let ask = |call| session.call(call, &mut NoSources, &mut drop, &Cancel::new());
            for child in children {
                ask(Call::ChildWrite { child, input: Vec::new(), close: true });
                while let Reply::Event(Some(Event::Stdout(_) | Event::Stderr(_))) = ask(Call::ChildRead(child, None)) {}
            }
        }
    }

    /// Each on a thread of its own, since it may have a child to wait for.
    fn end_sessions(&'static self, state: &mut State, is_due: impl Fn(&Begun) -> bool) {
        let due: Vec<_> = state.sessions.extract_if(|_, begun| is_due(begun)).map(|(_, begun)| begun.session).collect();
        for session in due.into_iter().filter(|session| session.holds_anything() || Arc::strong_count(session) > 1) {
            let end: Job = Box::new(move |_| drop(session));
            state.busy += usize::from(std::thread::Builder::new().spawn(|| self.perform(end)).is_ok());
        }
    }
}
