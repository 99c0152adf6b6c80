//! `wait_for`: polls a port or a file until it is as the task wants.

mod drain;
mod search;

use playbox_sdk::files::Query;
use playbox_sdk::http::Socket;
use playbox_sdk::pattern::{Groups, Pattern};
use playbox_sdk::{Map, Result, Task, Value, clock, fail, log, spelling};

use crate::arguments::{WaitFor as Arguments, WaitForState as State};
use crate::drain::Drain;
use crate::search::Log;

playbox_sdk::modules! { wait_for => wait_for }

/// The most of a port's output that is searched.
const GREETING_LIMIT: usize = 1 << 20;

fn milliseconds(seconds: i64) -> u64 {
    seconds.max(0).unsigned_abs().saturating_mul(1000)
}

fn wait_for(task: &mut Task, arguments: Arguments) -> Result {
    let port = arguments.port.filter(|port| *port != 0).map(u16::try_from).transpose();
    let Ok(port) = port else { fail!(parameter: "port", "a port is a number from 1 to 65535") };
    let path = arguments.path.as_deref().filter(|path| !path.is_empty());
    if path.is_some() && arguments.state == State::Stopped {
        fail!(parameter: "state", "state=stopped should only be used for checking a port in the wait_for module");
    }
    if port.is_none() && arguments.state == State::Drained {
        fail!(parameter: "port", "state=drained needs a port");
    }
    if arguments.exclude_hosts.is_some() && arguments.state != State::Drained {
        fail!(parameter: "exclude_hosts", "exclude_hosts should only be with state=drained");
    }
    let pattern = arguments.search_regex.as_ref().map(|text| Pattern::of("search_regex", format!("(?m){text}")));
    // A bad pattern fails now, and not once there is something to search.
    pattern.as_ref().map(|pattern| pattern.is_found(b"")).transpose()?;
    task.set("state", arguments.state.as_str());
    task.set("port", port);
    task.set("path", path);
    task.set("search_regex", arguments.search_regex.clone());
    task.set("match_groups", Vec::<Value>::new());
    task.set("match_groupdict", Map::new());

    clock::sleep(milliseconds(arguments.delay));
    let waiter = Waiter { arguments: &arguments, pattern };
    match (path, port) {
        (Some(path), _) => waiter.file(task, path)?,
        (_, Some(port)) => waiter.port(task, port)?,
        (None, None) => clock::sleep(milliseconds(arguments.timeout)),
    }
    task.set("elapsed", clock::elapsed() / 1000);
    Ok(())
}

struct Waiter<'a> {
    arguments: &'a Arguments,
    pattern: Option<Pattern>,
}

impl Waiter<'_> {
    fn time_left(&self) -> u64 {
        milliseconds(self.arguments.timeout).saturating_sub(clock::elapsed())
    }

    fn poll(&self, task: &mut Task, goal: &str, is_reached: &mut dyn FnMut(&mut Task) -> Result<bool>) -> Result {
        while !is_reached(task)? {
            if self.time_left() == 0 {
                task.data.clear();
                task.set("elapsed", clock::elapsed() / 1000);
                return Err(self
                    .arguments
                    .msg
                    .clone()
                    .unwrap_or_else(|| format!("Timeout when waiting for {goal}"))
                    .into());
            }
            log::progress(&format!("waiting for {goal}"));
            clock::sleep(milliseconds(self.arguments.sleep).max(50).min(self.time_left()));
        }
        Ok(())
    }

    fn file(&self, task: &mut Task, path: &str) -> Result {
        let query = Query::new(path).follow(true);
        if self.arguments.state == State::Absent {
            return self.poll(task, &format!("{path} to be absent."), &mut |_| Ok(query.clone().inspect()?.is_none()));
        }
        let search = self.arguments.search_regex.as_ref();
        let goal = search.map_or_else(|| format!("file {path}"), |text| format!("search string {text} in {path}"));
        let mut log = Log::new(path, search.map_or("", String::as_str));
        self.poll(task, &goal, &mut |task| {
            let Some(entry) = query.clone().inspect()? else { return Ok(false) };
            task.set_file(&entry);
            let Some(pattern) = &self.pattern else { return Ok(true) };
            let found = log.search(&entry, pattern, self.time_left() == 0)?;
            Ok(found.map(|(text, groups)| self.report(task, pattern, &text, groups)).is_some())
        })
    }

    /// Puts the groups of a match in the result.
    fn report(&self, task: &mut Task, pattern: &Pattern, text: &[u8], groups: Groups) {
        let source = self.arguments.search_regex.as_deref().unwrap_or_default();
        let groups = groups.into_iter().skip(1).map(|range| range.map(|range| spelling::text(&text[range])));
        task.set("match_groups", groups.collect::<Value>());
        let mut named = Map::new();
        for (name, _) in source.split("(?P<").skip(1).filter_map(|rest| rest.split_once('>')) {
            if let Ok(Some(value)) = pattern.expand(&format!("\\g<{name}>"), text) {
                named.insert(name.to_owned(), spelling::text(&value).into());
            }
        }
        task.set("match_groupdict", named);
    }

    fn port(&self, task: &mut Task, port: u16) -> Result {
        let address = format!("{}:{port}", self.arguments.host);
        let patience = || milliseconds(self.arguments.connect_timeout).min(self.time_left()).max(1000);
        let connect = || Socket::connect(&self.arguments.host, port, patience()).ok();
        match (self.arguments.state, &self.pattern, &self.arguments.search_regex) {
            (State::Drained, ..) => {
                let drain = Drain::new(self.arguments, port)?;
                self.poll(task, &format!("{address} to drain"), &mut |_| drain.is_done())
            }
            (State::Stopped | State::Absent, ..) => {
                self.poll(task, &format!("{address} to stop."), &mut |_| Ok(connect().is_none()))
            }
            (_, Some(pattern), Some(text)) => {
                self.poll(task, &format!("search string {text} in {address}"), &mut |_| {
                    connect().map_or(Ok(false), |socket| self.hears(&socket, pattern))
                })
            }
            _ => self.poll(task, &address, &mut |_| Ok(connect().is_some())),
        }
    }

    fn hears(&self, socket: &Socket, pattern: &Pattern) -> Result<bool> {
        let mut heard = Vec::new();
        while let Some(more) = socket.receive(self.time_left().max(100)).ok().filter(|more| !more.is_empty()) {
            heard.extend(more);
            if pattern.is_found(&heard)? {
                return Ok(true);
            }
            if heard.len() > GREETING_LIMIT || self.time_left() == 0 {
                break;
            }
        }
        Ok(false)
    }
}
