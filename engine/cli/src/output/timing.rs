//! `--timing`: the tasks that the run waited for longest.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::{Duration, Instant};

use playbox::events::Event;

use super::Printer;
use super::reports::{Finished, Report};

const MOST_TASKS: usize = 20;

pub struct Timing {
    printer: Printer,
    began: Option<Instant>,
    /// Goes up whenever all hosts have met, so that the time between a task's batches isn't counted.
    round: u64,
    /// By name and position.
    tasks: HashMap<(String, String), Spent>,
}

struct Spent {
    earlier_rounds: Duration,
    round: u64,
    first_start: Instant,
    last_end: Instant,
    slowest: (Duration, String),
}

impl Spent {
    fn total(&self) -> Duration {
        self.earlier_rounds + (self.last_end - self.first_start)
    }
}

impl Report for Timing {
    fn hear(&mut self, event: &Event) {
        let began = *self.began.get_or_insert_with(Instant::now);
        match event {
            Event::BatchStarted(_) | Event::TaskStarted { lockstep: true, .. } => self.round += 1,
            Event::Ended(_) => self.show(began.elapsed()),
            _ => {}
        }
    }

    fn finish(&mut self, &Finished { result, started, elapsed, .. }: &Finished) {
        let (span, round) = (&result.task.definition.span, self.round);
        let key = (result.task.name.to_owned(), format!("{}:{}", super::short_path(span.path()), span.line()));
        let fresh =
            |earlier_rounds, slowest| Spent { earlier_rounds, round, first_start: started, last_end: started, slowest };
        let spent = self.tasks.entry(key).or_insert_with(|| fresh(Duration::ZERO, Default::default()));
        if spent.round != round {
            *spent = fresh(spent.total(), std::mem::take(&mut spent.slowest));
        }
        (spent.first_start, spent.last_end) = (spent.first_start.min(started), spent.last_end.max(started + elapsed));
        if elapsed >= spent.slowest.0 {
            spent.slowest = (elapsed, result.host.to_owned());
        }
    }
}

impl Timing {
    pub fn new(printer: &Printer) -> Self {
        Self { printer: printer.clone(), began: None, round: 0, tasks: HashMap::new() }
    }

    fn show(&self, whole: Duration) {
        let mut tasks: Vec<_> = self.tasks.iter().collect();
        tasks.sort_by_key(|(key, spent)| (Reverse(spent.total()), *key));
        let console = &mut self.printer.lock();
        console.banner("TIMING");
        for ((name, position), spent) in tasks.into_iter().take(MOST_TASKS) {
            let (total, (longest, host)) = (spent.total().as_secs_f64(), &spent.slowest);
            console.print(&format!("{total:8.2}s  {name} ({position}), slowest {host} {:.2}s", longest.as_secs_f64()));
        }
        console.print(&format!("{:8.2}s  in all", whole.as_secs_f64()));
    }
}
