//! The end of a failed run: what failed where, and the command that retries just those hosts.

use std::collections::HashMap;

use playbox::events::Event;

use super::Printer;
use super::diagnostic::without_password;
use super::reports::{Finished, Report};
use super::style::{Style, shorten};

const MOST_FAILURES: usize = 20;
const MOST_HOSTS: usize = 8;
const WIDEST_REASON: usize = 300;

pub struct Summary {
    printer: Printer,
    /// Each failure's task and reason, and its hosts, in the order that they first came.
    failures: Vec<((String, String), Vec<String>)>,
    places: HashMap<(String, String), usize>,
    /// By host, the place of its last result, if that was a failure.
    latest: HashMap<String, usize>,
    /// The last play, and how many of its batches have not started.
    unstarted: (String, usize),
}

impl Report for Summary {
    fn hear(&mut self, event: &Event) {
        match event {
            Event::BatchStarted(batch) => {
                self.unstarted = (batch.name.into(), batch.count.saturating_sub(batch.index + 1));
            }
            Event::Redo { host, .. } if let Some(place) = self.latest.remove(*host) => {
                self.failures[place].1.retain(|failed| failed != host);
            }
            Event::HostStarted { host, .. } => drop(self.latest.remove(*host)),
            Event::Ended(outcome) if !outcome.failed_hosts.is_empty() => self.show(outcome),
            _ => {}
        }
    }

    fn finish(&mut self, finished: &Finished) {
        let Some(first) = finished.reasons.first().filter(|_| finished.is_fatal()) else { return };
        let (task, span) = (&finished.result.task, &finished.result.task.definition.span);
        let more = Some(finished.reasons.len() - 1).filter(|more| *more > 0);
        let more = more.map(|count| format!(" (and {count} more)")).unwrap_or_default();
        let key =
            (format!("{} ({}:{})", task.name, super::short_path(span.path()), span.line()), format!("{first}{more}"));
        let place = *self.places.entry(key.clone()).or_insert_with(|| {
            self.failures.push((key, Vec::new()));
            self.failures.len() - 1
        });
        self.latest.insert(finished.result.host.into(), place);
        self.failures[place].1.push(finished.result.host.into());
    }
}

impl Summary {
    pub fn new(printer: &Printer) -> Self {
        let (failures, places, latest, unstarted) = Default::default();
        Self { printer: printer.clone(), failures, places, latest, unstarted }
    }

    fn show(&mut self, outcome: &playbox::Outcome) {
        let console = &mut self.printer.lock();
        console.banner("FAILURES");
        self.failures.retain(|(_, hosts)| !hosts.is_empty());
        let mut last_task = "";
        for ((task, reason), hosts) in self.failures.iter_mut().take(MOST_FAILURES) {
            if std::mem::replace(&mut last_task, task) != task {
                console.print(task);
            }
            hosts.sort();
            let mut names = hosts[..hosts.len().min(MOST_HOSTS)].join(", ");
            names.extend((hosts.len() > MOST_HOSTS).then(|| format!(" and {} more", hosts.len() - MOST_HOSTS)));
            let reason = shorten(&super::printable(reason), WIDEST_REASON);
            console.show(Style::Error, &format!("  {names}: {reason}"));
        }
        if self.failures.len() > MOST_FAILURES {
            console.print(&format!("and {} more", self.failures.len() - MOST_FAILURES));
        }
        if outcome.exit_code() == playbox::exit::INTERRUPTED {
            return console.print("\nThe run was interrupted, so other hosts may be unfinished too.");
        }
        let words: Vec<_> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
        console.print(&format!(
            "\nTo retry just the hosts that failed:\n  {}",
            retry_command(&words, &outcome.failed_hosts, &self.printer.secrets)
        ));
        if let (play, count @ 1..) = &self.unstarted {
            let batches = if *count == 1 { "batch" } else { "batches" };
            console.print(&format!("That leaves out {count} {batches} of \"{play}\" that never started."));
        }
    }
}

/// The command line with another `--limit`. One that is spelt in a rarer way stays, and loses to the last.
fn retry_command(words: &[String], hosts: &[String], secrets: &playbox::Secrets) -> String {
    let (flags, operands) = words.split_at(words.iter().position(|word| word == "--").unwrap_or(words.len()));
    let (mut kept, mut flags) = (Vec::new(), flags.iter());
    while let Some(word) = flags.next() {
        if word == "-l" || word == "--limit" {
            flags.next();
        } else if !word.starts_with("--limit=") {
            // Only variables hold secrets. The command would not work with a mask in a path or a name.
            let is_variables = word.contains(['{', '=']) && (!word.starts_with("--") || word.starts_with("--e"));
            kept.push(if is_variables || word.contains("://") || word.contains(": ") {
                without_password(word, secrets)
            } else {
                word.clone()
            });
        }
    }
    kept.extend(["--limit".into(), hosts.join(",")]);
    kept.extend_from_slice(operands);
    let is_plain =
        |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./,:@=+".contains(c));
    let quoted =
        |word: &String| if is_plain(word) { word.clone() } else { format!("'{}'", word.replace('\'', r"'\''")) };
    kept.iter().map(quoted).collect::<Vec<_>>().join(" ")
}
