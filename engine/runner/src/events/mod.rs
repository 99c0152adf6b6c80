//! Everything that a run reports. Each output (the terminal, JSON, JUnit) is an [`Observer`].
//!
//! The run's secrets are masked in all of it. Names of hosts and tasks are not, nor is a playbook as it was written.

mod alignment;
mod diff;
mod outcome;
mod report;

use std::collections::BTreeMap;
use std::time::Duration;

use playbox_project::playbook::{Play, Playbook, Task};
use playbox_value::{Diagnostic, Map, Value};

pub use diff::{Diff, DiffLine};
pub(crate) use outcome::Ending;
pub use outcome::Outcome;
pub(crate) use report::{CENSORED, DISCOVERED, Unmasked};
pub use report::{HostResult, Status};

/// Receives a run's events. Hosts report from their own threads, so calls may overlap.
pub trait Observer: Send + Sync {
    fn observe(&self, event: &Event<'_>);
}

pub enum Event<'a> {
    PlaybookStarted(&'a Playbook),
    /// A play is about to ask for one of its `vars_prompt`: `varname`, `private`, `prompt` and so on.
    Prompting(&'a Map),
    /// Once for each batch of a play, as Ansible repeats the `PLAY` banner.
    BatchStarted(Batch<'a>),
    /// Follows a batch without hosts.
    NoHostsMatched,
    /// More hosts failed than `max_fail_percentage` allows.
    NoHostsLeft,
    /// Hosts are about to run a task or a handler. Some `meta` actions start once for each host.
    /// Where `lockstep` is false, hosts go at their own pace, and results of several tasks mix.
    TaskStarted {
        task: TaskRef<'a>,
        hosts: usize,
        lockstep: bool,
    },
    HostStarted {
        task: TaskRef<'a>,
        host: &'a str,
    },
    /// An attempt did not meet `until`, and another follows after `delay`.
    Retrying {
        result: HostResult<'a>,
        retries_left: u64,
        delay: Duration,
    },
    /// News of an `async` job that the task waits for.
    Job {
        task: TaskRef<'a>,
        host: &'a str,
        id: &'a str,
        state: JobState,
        result: HostResult<'a>,
    },
    /// A running module wrote a line to its log.
    Log {
        task: TaskRef<'a>,
        host: &'a str,
        line: &'a str,
    },
    /// A running module said what it is waiting for.
    Progress {
        task: TaskRef<'a>,
        host: &'a str,
        status: &'a str,
    },
    /// Under `--stream`, a running command printed a line.
    Output {
        task: TaskRef<'a>,
        host: &'a str,
        line: &'a str,
        is_error: bool,
    },
    /// Sent a few times a second while a file travels. The size of a download is not known.
    Transfer {
        task: TaskRef<'a>,
        host: &'a str,
        done: u64,
        size: Option<u64>,
    },
    /// One item of a loop is done. Not sent for an include that succeeds.
    ItemFinished(HostResult<'a>),
    /// A task is done on a host, with all its items. Not sent for an include or a `meta` that succeeds.
    HostFinished(HostResult<'a>),
    /// In place of those two, for an include that has found what to load.
    IncludeAsked(HostResult<'a>),
    /// An include was loaded for these hosts. `target` is a file's path or a role's name.
    Included {
        task: TaskRef<'a>,
        target: &'a str,
        hosts: &'a [&'a str],
        item: Option<&'a Value>,
    },
    /// The debugger runs the task again, so its last result on this host does not count.
    Redo {
        task: TaskRef<'a>,
        host: &'a str,
    },
    HandlerNotified {
        handler: &'a str,
        host: &'a str,
    },
    /// A notification has been matched with a handler, which happens as handlers are flushed.
    HandlerDue {
        handler: TaskRef<'a>,
        host: &'a str,
    },
    /// A callback has printed this.
    Printed(Printed<'a>),
    /// A callback has missed part of the run, or has stopped it. The run will not count as a success.
    Lost(&'a Diagnostic),
    /// A line for the user that belongs to no result, such as how long `pause` waits.
    Notice(&'a str),
    Warning(&'a str),
    /// The run stops here, without a recap.
    Aborted(&'a Diagnostic),
    /// The end of a playbook. The counts include those of the playbooks before it.
    Recap(&'a Recap),
    /// The last event, however the run ends.
    Ended(&'a Outcome),
}

#[derive(Debug)]
pub struct Batch<'a> {
    pub play: &'a Play,
    /// The play's name, rendered, or else its hosts.
    pub name: &'a str,
    /// Its `hosts`, rendered.
    pub patterns: &'a Value,
    pub strategy: Strategy,
    /// The play's own variables, the extra ones and the magic ones, the weakest first. They are neither rendered nor masked.
    pub variables: [&'a Map; 3],
    pub hosts: &'a [&'a str],
    /// Counted from zero.
    pub index: usize,
    pub count: usize,
    pub check_mode: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Printed<'a> {
    pub text: &'a str,
    /// By Ansible's name for it, such as `bright red`.
    pub colour: Option<&'a str>,
    pub is_error: bool,
    pub is_banner: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strategy {
    #[default]
    Linear,
    Free,
    HostPinned,
}

impl Strategy {
    pub fn name(self) -> &'static str {
        match self {
            Self::Linear => "linear",
            Self::Free => "free",
            Self::HostPinned => "host_pinned",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct TaskRef<'a> {
    /// The task as loaded. Its address tells it from other tasks of the same name.
    pub definition: &'a Task,
    /// What the banner shows: rendered, and after the role's name if there is one.
    pub name: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobState {
    Running,
    Succeeded,
    Failed,
}

#[derive(Clone, Debug, Default)]
pub struct Recap {
    /// The hosts on which anything was counted.
    pub hosts: BTreeMap<String, Counts>,
    /// What `set_stats` recorded for the whole run.
    pub custom: Map,
    pub custom_by_host: BTreeMap<String, Map>,
    /// Only under ansible-runner: `custom` with the user's own secrets not masked, as AWX gives it to the next job.
    pub artifacts: Map,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub ok: u64,
    pub changed: u64,
    pub unreachable: u64,
    pub failed: u64,
    pub skipped: u64,
    pub rescued: u64,
    pub ignored: u64,
}

impl Counts {
    /// As Ansible keeps them: for each kind, the hosts that have any.
    pub fn by_kind(hosts: &BTreeMap<String, Self>) -> Map {
        let having = |count: fn(&Self) -> u64| -> Map {
            hosts.iter().map(|(host, counts)| (host, count(counts))).filter(|(_, count)| *count > 0).collect()
        };
        Map::from([
            ("changed", having(|counts| counts.changed)),
            ("dark", having(|counts| counts.unreachable)),
            ("failures", having(|counts| counts.failed)),
            ("ignored", having(|counts| counts.ignored)),
            ("ok", having(|counts| counts.ok)),
            ("processed", having(|_| 1)),
            ("rescued", having(|counts| counts.rescued)),
            ("skipped", having(|counts| counts.skipped)),
        ])
    }
}
