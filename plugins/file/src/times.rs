//! The parameters `modification_time` and `access_time`.

use playbox_sdk::files::NOW;
use playbox_sdk::time::Civil;
use playbox_sdk::types::Timestamp;
use playbox_sdk::{Result, clock, fail};

use crate::arguments;

const MONTHS: &str = "january february march april may june july august september october november december";
const DAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";

/// The times of modification and of access to set.
pub fn wanted(arguments: &arguments::File, touch: bool) -> Result<[Option<Timestamp>; 2]> {
    let time = |parameter: &str, text: &Option<String>, format: &str| match text.as_deref() {
        None => Ok(touch.then_some(NOW)),
        Some("now") => Ok(Some(NOW)),
        Some("preserve") => Ok(None),
        Some(text) => match parse(text, format) {
            Some(local) => Ok(Some(Timestamp { seconds: clock::from_local(local), nanoseconds: 0 })),
            None => fail!(parameter: parameter, "{parameter} `{text}` is not a time in the format `{format}`"),
        },
    };
    Ok([
        time("modification_time", &arguments.modification_time, &arguments.modification_time_format)?,
        time("access_time", &arguments.access_time, &arguments.access_time_format)?,
    ])
}

/// Reads a time as `strptime` does, and gives its seconds from the epoch as if it were in UTC.
fn parse(text: &str, format: &str) -> Option<i64> {
    let mut time = Civil { year: 1900, month: 1, day: 1, ..Civil::default() };
    let (mut rest, mut codes) = (Rest(text), format.chars());
    let (mut day_of_year, mut afternoon) = (1, 0);
    while let Some(code) = codes.next() {
        match (code, if code == '%' { codes.next()? } else { code }) {
            ('%', 'Y') => time.year = rest.number(4, 1, 9999)?,
            ('%', 'y') => time.year = (rest.number(2, 0, 99)? + 31) % 100 + 1969,
            ('%', 'm') => time.month = rest.number(2, 1, 12)?,
            ('%', 'b' | 'B') => time.month = rest.name(MONTHS)? + 1,
            ('%', 'd') => time.day = rest.number(2, 1, 31)?,
            ('%', 'j') => day_of_year = rest.number(3, 1, 366)?,
            ('%', 'a' | 'A') => drop(rest.name(DAYS)?),
            ('%', 'H') => time.hour = rest.number(2, 0, 23)?,
            ('%', 'I') => time.hour = rest.number(2, 1, 12)? % 12,
            ('%', 'p') => afternoon = rest.name("am pm")?,
            ('%', 'M') => time.minute = rest.number(2, 0, 59)?,
            ('%', 'S') => time.second = rest.number(2, 0, 61)?,
            ('%', 'f') => drop(rest.number(6, 0, 999_999)?),
            ('%', other) if other != '%' => return None,
            (' ', _) => rest.0 = rest.0.trim_start(),
            _ => rest.0 = rest.0.strip_prefix(code)?,
        }
    }
    let real = Civil::at(time.days() * 86_400).day == time.day;
    let hours =
        (time.days() + day_of_year - 1) * 24 + if time.hour < 12 { time.hour + afternoon * 12 } else { time.hour };
    (rest.0.is_empty() && real).then_some((hours * 60 + time.minute) * 60 + time.second)
}

/// The text that is still to be read.
struct Rest<'a>(&'a str);

impl Rest<'_> {
    fn number(&mut self, width: usize, least: i64, most: i64) -> Option<i64> {
        let (digits, rest) = self.0.split_at(self.0.bytes().take(width).take_while(u8::is_ascii_digit).count());
        self.0 = rest;
        digits.parse().ok().filter(|number| (least..=most).contains(number))
    }

    /// Which of `names` comes next, whole or as its first three letters.
    fn name(&mut self, names: &str) -> Option<i64> {
        (0..).zip(names.split(' ')).find_map(|(index, name)| {
            let spelled =
                |length: &usize| self.0.get(..*length).is_some_and(|word| word.eq_ignore_ascii_case(&name[..*length]));
            self.0 = &self.0[[name.len(), name.len().min(3)].into_iter().find(spelled)?..];
            Some(index)
        })
    }
}
