//! Python's `datetime` and `timedelta`.

use std::fmt::{self, Write};

use jiff::SignedDuration;
use jiff::civil;
use jiff::tz::{Offset, TimeZone};

use crate::{Error, Result};

const SECOND: i64 = 1_000_000;
const DAY: i64 = 86_400 * SECOND;

/// A date and a time of day, to the microsecond. Without an offset it is what Python calls naive.
#[derive(Clone, Copy)]
pub struct DateTime {
    pub civil: civil::DateTime,
    pub offset: Option<Offset>,
    /// The offset is that of the controller's time zone, which has a name for it.
    pub is_local: bool,
}

impl DateTime {
    pub fn new(civil: civil::DateTime, offset: Option<Offset>) -> DateTime {
        DateTime { civil, offset, is_local: false }
    }

    pub fn naive(civil: civil::DateTime) -> DateTime {
        DateTime::new(civil, None)
    }

    /// An instant as the controller's clock shows it, with no offset.
    pub fn local(instant: jiff::Timestamp) -> DateTime {
        DateTime::naive_in(&TimeZone::system(), instant)
    }

    pub fn naive_in(zone: &TimeZone, instant: jiff::Timestamp) -> DateTime {
        DateTime::naive(
            zone.to_datetime(jiff::Timestamp::from_microsecond(instant.as_microsecond()).unwrap_or(instant)),
        )
    }

    /// From 1970 in UTC, counting a naive time as UTC.
    pub(crate) fn epoch_microseconds(&self) -> i64 {
        let wall = self.civil.duration_since(civil::date(1970, 1, 1).at(0, 0, 0, 0)).as_micros() as i64;
        wall - i64::from(self.offset.map_or(0, Offset::seconds)) * SECOND
    }

    /// `self - earlier`, unless only one of them has an offset.
    pub fn since(&self, earlier: &DateTime) -> Option<TimeDelta> {
        let microseconds = self.epoch_microseconds() - earlier.epoch_microseconds();
        (self.offset.is_some() == earlier.offset.is_some()).then_some(TimeDelta { microseconds })
    }

    pub fn shifted(&self, delta: TimeDelta) -> Result<DateTime> {
        let civil = self.civil.checked_add(SignedDuration::from_micros(delta.microseconds));
        Ok(DateTime { civil: civil.map_err(|_| Error::new("date value out of range"))?, ..*self })
    }

    /// The moment meant, reading a naive time as the controller's local time.
    pub fn to_zoned(&self) -> Result<jiff::ZonedDateTime> {
        let zone = self.offset.map_or_else(TimeZone::system, TimeZone::fixed);
        self.civil.to_zoned_datetime(zone).map_err(|error| Error::new(error.to_string()))
    }

    pub fn isoformat(&self, separator: char) -> String {
        format!("{}{separator}{}", self.civil.date(), self.time_text())
    }

    pub fn time_text(&self) -> String {
        let mut text = self.civil.strftime("%H:%M:%S").to_string();
        if self.microsecond() != 0 {
            let _ = write!(text, ".{:06}", self.microsecond());
        }
        text + &self.offset_text(":")
    }

    pub fn microsecond(&self) -> i32 {
        self.civil.subsec_nanosecond() / 1000
    }

    pub fn offset_text(&self, separator: &str) -> String {
        self.offset.map_or_else(String::new, |offset| {
            let (sign, seconds) = (if offset.is_negative() { '-' } else { '+' }, offset.seconds().abs());
            let rest = if seconds % 60 == 0 { String::new() } else { format!("{separator}{:02}", seconds % 60) };
            format!("{sign}{:02}{separator}{:02}{rest}", seconds / 3600, seconds / 60 % 60)
        })
    }

    /// Python's `strftime` in the C locale. An unknown directive stays as it is written.
    pub fn strftime(&self, format: &str) -> String {
        let mut output = String::new();
        let mut rest = format;
        while let Some(start) = rest.find('%') {
            output.push_str(&rest[..start]);
            rest = &rest[start..];
            let letter = rest.char_indices().skip(1).find(|(_, character)| !"-_^#0123456789:EO".contains(*character));
            let (directive, after) = rest.split_at(letter.map_or(rest.len(), |(at, letter)| at + letter.len_utf8()));
            output.push_str(&self.directive(directive).unwrap_or_else(|| directive.to_owned()));
            rest = after;
        }
        output + rest
    }

    fn directive(&self, directive: &str) -> Option<String> {
        // `E` and `O` ask for a locale's other era or digits, and the C locale has none.
        let others = [("%E", "cCxXyY"), ("%O", "deHImMSuUVwWyz")];
        let plain = |(start, letters): (&str, &str)| {
            directive.strip_prefix(start).filter(|it| it.len() == 1 && letters.contains(it))
        };
        if let Some(letter) = others.into_iter().find_map(plain) {
            return self.directive(&format!("%{letter}"));
        }
        let format = match directive {
            "%f" => return Some(format!("{:06}", self.microsecond())),
            "%z" => return Some(self.offset_text("")),
            "%:z" => return Some(self.offset_text(":")),
            "%Z" if self.is_local => {
                return Some(
                    TimeZone::system().to_offset_info(self.to_zoned().ok()?.timestamp()).abbreviation().into(),
                );
            }
            "%Z" if self.offset == Some(Offset::UTC) => "UTC",
            "%Z" => return Some(self.offset.map_or_else(String::new, |_| format!("UTC{}", self.offset_text(":")))),
            "%s" => return Some(DateTime::naive(self.civil).to_zoned().ok()?.timestamp().as_second().to_string()),
            "%c" => "%a %b %e %H:%M:%S %Y",
            "%x" => "%m/%d/%y",
            "%X" => "%H:%M:%S",
            "%r" => "%I:%M:%S %p",
            _ if directive.ends_with(['N', 'Q', 'q']) => return None,
            _ => directive,
        };
        jiff::fmt::strtime::format(format, self.civil).ok()
    }

    pub(super) fn write_repr(&self, f: &mut fmt::Formatter<'_>, class: &str, to_the_minute: &str) -> fmt::Result {
        write!(f, "datetime.{class}({}", self.civil.strftime(to_the_minute))?;
        match (self.civil.second(), self.microsecond()) {
            (0, 0) => {}
            (second, 0) => write!(f, ", {second}")?,
            (second, microsecond) => write!(f, ", {second}, {microsecond}")?,
        }
        match self.offset.map(|offset| i64::from(offset.seconds()) * SECOND) {
            None => f.write_str(")"),
            Some(0) => f.write_str(", tzinfo=datetime.timezone.utc)"),
            Some(microseconds) => write!(f, ", tzinfo=datetime.timezone({:?}))", TimeDelta { microseconds }),
        }
    }
}

impl fmt::Debug for DateTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_repr(f, "datetime", "%-Y, %-m, %-d, %-H, %-M")
    }
}

/// The difference between two moments.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct TimeDelta {
    pub microseconds: i64,
}

impl TimeDelta {
    /// Days, seconds and microseconds, of which only the days can be negative.
    pub fn parts(self) -> (i64, i64, i64) {
        let rest = self.microseconds.rem_euclid(DAY);
        (self.microseconds.div_euclid(DAY), rest / SECOND, rest % SECOND)
    }

    pub fn whole_days(self) -> TimeDelta {
        TimeDelta { microseconds: self.parts().0.saturating_mul(DAY) }
    }

    pub fn total_seconds(self) -> f64 {
        self.microseconds as f64 / SECOND as f64
    }
}

impl fmt::Display for TimeDelta {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (days, seconds, microseconds) = self.parts();
        if days != 0 {
            write!(f, "{days} day{}, ", if days.abs() == 1 { "" } else { "s" })?;
        }
        write!(f, "{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)?;
        if microseconds == 0 { Ok(()) } else { write!(f, ".{microseconds:06}") }
    }
}

impl fmt::Debug for TimeDelta {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (days, seconds, microseconds) = self.parts();
        let parts = [("days", days), ("seconds", seconds), ("microseconds", microseconds)];
        let named: Vec<_> =
            parts.iter().filter(|(_, count)| *count != 0).map(|(name, count)| format!("{name}={count}")).collect();
        write!(f, "datetime.timedelta({})", if named.is_empty() { "0".to_owned() } else { named.join(", ") })
    }
}
