//! How often a task or a block is tried again, and how long each wait is.

use std::time::Duration;

use playbox_project::playbook::Task;
use playbox_value::{Result, Value};

use crate::keyword::{self, Keyword, Render};

const DEFAULT_RETRIES: u64 = 3;
const DEFAULT_DELAY: Duration = Duration::from_secs(5);
/// `backoff` grows a delay no further, unless it has a `max_delay`.
const LONGEST_BACKOFF: Duration = Duration::from_secs(3600);

pub const BACKOFF_FORMS: &str = "a factor of at least 1, or a map of `factor` and `max_delay`";

pub struct Retries {
    pub count: u64,
    delay: Duration,
    backoff: Option<Backoff>,
}

#[derive(Clone, Copy)]
pub struct Backoff {
    factor: f64,
    max_delay: Option<Duration>,
}

impl Backoff {
    pub fn read(value: &Value) -> Option<Self> {
        let factor = |value: &Value| keyword::number(value).filter(|factor| *factor >= 1.0);
        let Some(fields) = value.as_map() else { return Some(Self { factor: factor(value)?, max_delay: None }) };
        fields.iter().try_fold(Self { factor: 2.0, max_delay: None }, |backoff, (name, value)| match name.as_str()? {
            "factor" => Some(Self { factor: factor(value)?, ..backoff }),
            "max_delay" => Some(Self { max_delay: Some(keyword::seconds(value)?), ..backoff }),
            _ => None,
        })
    }
}

impl Retries {
    pub fn of(task: &Task, scope: &dyn Render) -> Result<Self> {
        Ok(Self {
            count: task.retries.count(scope)?.unwrap_or(if task.until.is_empty() { 0 } else { DEFAULT_RETRIES }),
            delay: task.delay.seconds(scope)?.unwrap_or(DEFAULT_DELAY),
            backoff: task.backoff.read(scope, BACKOFF_FORMS, Backoff::read)?,
        })
    }

    /// Attempts are counted from 1.
    pub fn delay_after(&self, attempt: u64) -> Duration {
        let Some(Backoff { factor, max_delay }) = self.backoff.filter(|_| !self.delay.is_zero()) else {
            return self.delay;
        };
        let grown = Duration::try_from_secs_f64(self.delay.as_secs_f64() * factor.powf((attempt - 1) as f64));
        grown.unwrap_or(Duration::MAX).min(max_delay.unwrap_or(LONGEST_BACKOFF.max(self.delay)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn delays_grow_up_to_their_limit() {
        let delays = |delay, backoff| {
            let backoff = Backoff::read(&playbox_value::yaml::load(backoff).unwrap());
            let retries = Retries { count: 0, delay: Duration::from_secs(delay), backoff: Some(backoff?) };
            Some([1, 2, 3, u64::MAX].map(|attempt| retries.delay_after(attempt).as_secs()))
        };
        assert_eq!(delays(5, "3"), Some([5, 15, 45, 3600]));
        assert_eq!(delays(5, "{max_delay: 12}"), Some([5, 10, 12, 12]));
        assert_eq!(delays(4000, "2"), Some([4000; 4]));
        assert_eq!(delays(0, "2"), Some([0; 4]));
        for wrong in ["0.5", "fast", "{factor: 0}", "{limit: 1}"] {
            assert_eq!(delays(5, wrong), None, "{wrong}");
        }
    }
}
