//! Finds ahead of a run what `--slice` refuses.

use playbox_runner::slice;
use playbox_value::Severity;

use super::faults::Inspection;
use super::{Walk, templates};

impl Walk<'_> {
    pub(super) fn slicing(&mut self, Inspection { task, readings, .. }: &Inspection) {
        if self.run.slicing.is_none() {
            return;
        }
        self.play.refusals.extend(slice::task_refusals(task));
        for reading in readings {
            let roster = reading.reads_any(&slice::ROSTERS);
            self.play.refusals.extend(roster.map(|used| slice::partial_roster(&used.name).at(&used.span)));
            self.host_readings.extend(reading.reads_any(&["hostvars"]).map(|_| reading.clone()));
        }
    }

    /// Under `--slice`, refuses a template that has both another host's `hostvars` and a name that tasks set.
    pub(super) fn other_hosts_results(&mut self) {
        for reading in std::mem::take(&mut self.host_readings) {
            let text = reading.written.json_text().replace("hostvars[inventory_hostname]", "").replace("\\n", "\n");
            // A name that stands alone is the host's own.
            let is_learnt = |word: &&str| {
                reading.reads_any(&[word]).is_none() && (self.names.assigned.contains(*word) || slice::is_fact(word))
            };
            let learnt =
                text.lines().filter(|line| line.contains("hostvars")).flat_map(templates::words).find(is_learnt);
            if let Some((name, used)) = learnt.zip(reading.reads_any(&["hostvars"])) {
                self.found.fault(slice::foreign_result(name).at(&used.span), Severity::Error, None);
            }
        }
    }
}
