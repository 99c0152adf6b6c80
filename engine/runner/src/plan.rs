//! What a play's keywords come to: its hosts, their order, and the batches that `serial` cuts them into.

use std::sync::Arc;

use parking_lot::RwLock;
use playbox_project::config::Gathering;
use playbox_project::playbook::{Play, Task};
use playbox_project::short_name;
use playbox_value::{Error, Result, Text, Value};

pub use crate::events::Strategy;
use crate::host::Host;
use crate::keyword::{self, Keyword, Render, one_or_many};
use crate::ledger::Ledger;
use crate::run::Run;

/// What a play's keywords come to, once rendered.
#[derive(Default)]
pub struct Plan {
    pub name: Text,
    /// All that the pattern matches, those that failed in earlier plays included.
    pub hosts: Vec<Arc<Host>>,
    pub patterns: Value,
    /// What the patterns matched at the last `meta: refresh_inventory`. Newcomers are listed, but run nothing.
    pub refreshed: RwLock<Option<Vec<Arc<Host>>>>,
    /// The same hosts, as `order` arranges them. Variables that list the play's hosts ignore that.
    pub(crate) queue: Vec<Arc<Host>>,
    pub(crate) batch_sizes: Vec<usize>,
    pub strategy: Strategy,
    /// Whether the debugger opens for a failure, even without its keyword.
    pub(crate) stops_at_failures: bool,
    pub gather_facts: Option<bool>,
    pub force_handlers: bool,
    pub max_fail_percentage: Option<f64>,
    pub(crate) check_mode: bool,
    /// The task that `--start-at-task` names, if it is in this play.
    pub first_task: Option<Arc<Task>>,
    pub(crate) ledger: Ledger,
}

impl Plan {
    /// All but its name and its patterns.
    pub fn of(run: &Run, play: &Play, scope: &dyn Render, hosts: Vec<Arc<Host>>) -> Result<Self> {
        let expected = "inventory, reverse_inventory, sorted, reverse_sorted or shuffle";
        let order = play.order.read(scope, expected, |order| arranger(order.as_str()?))?;
        let mut queue = hosts.clone();
        order.inspect(|arrange| arrange(&mut queue));

        let percentage = |value: &Value| keyword::number(&value.to_str().trim_end_matches('%').into());
        let strategy = play.strategy.text(scope)?.unwrap_or_else(|| run.settings.strategy.clone());
        let serial =
            play.serial.read(scope, "whole numbers or percentages", |serial| batch_sizes(serial, hosts.len()))?;
        Ok(Self {
            name: Text::default(),
            batch_sizes: serial.or_else(|| batch_sizes(&Value::Int(0), hosts.len())).unwrap_or_default(),
            hosts,
            patterns: Value::None,
            refreshed: RwLock::default(),
            queue,
            strategy: strategy_named(&strategy)
                .map_err(|error| error.at(play.strategy.as_ref().map(|set| &set.span)))?,
            stops_at_failures: run.settings.enable_task_debugger || short_name(&strategy) == "debug",
            gather_facts: play.gather_facts.flag(scope)?,
            force_handlers: play.force_handlers.flag(scope)?.unwrap_or(run.settings.force_handlers),
            max_fail_percentage: play.max_fail_percentage.read(scope, "a percentage", percentage)?,
            check_mode: play.keywords.check_mode.flag(scope).ok().flatten().unwrap_or(run.options.check),
            first_task: None,
            ledger: Ledger::default(),
        })
    }

    pub fn gathers_facts(&self, run: &Run) -> bool {
        self.gather_facts.unwrap_or(run.settings.gathering != Gathering::Explicit)
    }

    pub fn batches(&self) -> impl Iterator<Item = &[Arc<Host>]> {
        self.batch_sizes.iter().scan(&self.queue[..], |waiting, size| waiting.split_off(..*size))
    }
}

type Arranger = fn(&mut [Arc<Host>]);

fn arranger(order: &str) -> Option<Arranger> {
    Some(match order {
        "inventory" => |_| {},
        "reverse_inventory" => |hosts| hosts.reverse(),
        "sorted" => |hosts| hosts.sort_by(|left, right| left.name.cmp(&right.name)),
        "reverse_sorted" => |hosts| hosts.sort_by(|left, right| right.name.cmp(&left.name)),
        "shuffle" => fastrand::shuffle,
        _ => return None,
    })
}

pub fn strategy_named(name: &str) -> Result<Strategy> {
    match short_name(name) {
        "linear" | "debug" => Ok(Strategy::Linear),
        "free" => Ok(Strategy::Free),
        "host_pinned" => Ok(Strategy::HostPinned),
        _ => Err(Error::new(format!("playbox does not support the strategy `{name}`"))
            .with_hint("use linear, free, host_pinned or debug")),
    }
}

/// The last size repeats. A percentage is of all the hosts, rounded down but never to nothing.
pub fn batch_sizes(serial: &Value, hosts: usize) -> Option<Vec<usize>> {
    let size = |value: &Value| match value.as_str().and_then(|text| text.strip_suffix('%')) {
        Some(percent) => Some(((keyword::number(&percent.into())? / 100.0 * hosts as f64) as usize).max(1)),
        None if value.as_str().is_some_and(|text| text.trim().parse::<i128>().is_err()) => None,
        None => Some(keyword::number(value)? as usize).map(|size| if size == 0 { hosts } else { size }),
    };
    let wanted: Vec<usize> = one_or_many(serial).iter().map(size).collect::<Option<_>>()?;
    let last = wanted.last().copied().unwrap_or(hosts);
    let mut left = hosts;
    let sizes = wanted.into_iter().chain(std::iter::repeat(last)).map(|size| {
        let size = size.min(left);
        left -= size;
        size
    });
    Some(sizes.take_while(|size| *size > 0).collect())
}
