//! The class methods of dates and datetimes, which make one from something else. Templates call them on any value.

use jiff::tz::{Offset, TimeZone};
use jiff::{Timestamp, civil};
use playbox_value::{Args, DateTime, Error, Result, Value, bail};

use super::time::{at_instant, out_of_range};
use super::{integer, string, strptime, zone};
use crate::jinja::support::{number, required};

/// Those of dates come first.
#[rustfmt::skip]
pub const METHODS: [&str; 10] = [
    "today", "fromtimestamp", "fromisoformat", "fromordinal", "fromisocalendar",
    "now", "utcnow", "utcfromtimestamp", "strptime", "combine",
];

pub fn reads_clock(name: &str) -> bool {
    matches!(name, "today" | "now" | "utcnow")
}

pub fn call(name: &str, args: &Args) -> Result<DateTime> {
    let instant = |seconds: &Value| {
        Timestamp::from_microsecond((number(seconds)? * 1e6).round_ties_even() as i64).map_err(out_of_range)
    };
    let in_zone = |instant, argument| {
        Ok(zone::read(argument)?.map_or(DateTime::local(instant), |zone| at_instant(instant, &zone)))
    };
    let midnight = |date: Result<civil::Date, jiff::Error>| Ok(DateTime::naive(date.map_err(out_of_range)?.into()));
    match name {
        "today" | "now" => in_zone(Timestamp::now(), args.bind(["tz"])?[0]),
        "utcnow" => args.bind([]).map(|[]| DateTime::naive_in(&TimeZone::UTC, Timestamp::now())),
        "fromtimestamp" => {
            let [seconds, zone] = args.bind(["timestamp", "tz"])?;
            in_zone(instant(required(seconds, "timestamp")?)?, zone)
        }
        "utcfromtimestamp" => Ok(DateTime::naive_in(&TimeZone::UTC, instant(args.require(["timestamp"])?[0])?)),
        "fromisoformat" => from_iso_format(string(args.require(["date_string"])?[0])?),
        "fromordinal" => {
            let ordinal = integer(args.require(["ordinal"])?[0])?;
            let days = i32::try_from(ordinal).ok().filter(|days| *days > 0).ok_or_else(|| out_of_range(ordinal))?;
            midnight(civil::date(1, 1, 1).checked_add(jiff::SignedDuration::from_hours(24 * i64::from(days - 1))))
        }
        "fromisocalendar" => {
            let field = |value| i16::try_from(integer(value)?).map_err(out_of_range);
            let [year, week, day] = args.require(["year", "week", "day"])?.map(field);
            midnight(week_date(year?, week?, day?))
        }
        "strptime" => {
            let [text, format] = args.require(["date_string", "format"])?;
            strptime::parse(string(text)?, string(format)?)
        }
        _ => combine(args),
    }
}

fn combine(args: &Args) -> Result<DateTime> {
    let (date, time, zone) = match args.bind(["date", "time", "tzinfo"])? {
        [Some(Value::Date(date)), Some(Value::Time(time)), zone] => (*date, time, zone),
        [Some(Value::DateTime(moment)), Some(Value::Time(time)), zone] => (moment.civil.date(), time, zone),
        _ => bail!("takes a date and a time"),
    };
    let civil = date.to_datetime(time.civil.time());
    let zone = if zone.is_some() { zone::read(zone)? } else { Some(*time) };
    Ok(zone.map_or(DateTime::naive(civil), |zone| DateTime { civil, ..zone }))
}

fn week_date(year: i16, week: i16, day: i16) -> Result<civil::Date, jiff::Error> {
    let small = |number| i8::try_from(number).unwrap_or(0);
    Ok(civil::ISOWeekDate::new(year, small(week), civil::Weekday::from_monday_one_offset(small(day))?)?.date())
}

/// ISO 8601 as Python takes it, where any one character may stand between the date and the time.
fn from_iso_format(text: &str) -> Result<DateTime> {
    const FORMAT: &str = r"(?asx) (\d{4}) (-?) (?: (\d\d) \2 (\d\d) | W (\d\d) (?: \2 (\d) )? )
        (?: . (\d\d) (?: (:?) (\d\d) (?: \8 (\d\d) (?: [.,] (\d+) )? )? )? ( Z | [-+] \d\d (?: :? \d\d ){0,2} )? )?";
    let invalid = || Error::new(format!("'{text}' is not a date in ISO format"));
    let found = crate::jinja::support::compile(FORMAT, None, None)?.match_whole(text)?.ok_or_else(invalid)?;
    let field = |group| found.text(group, text).and_then(|digits| digits.parse::<i16>().ok());
    let small = |group| field(group).unwrap_or(0) as i8;
    let read = || {
        let year = field(1).unwrap_or(0);
        let date = match field(5) {
            Some(week) => week_date(year, week, field(6).unwrap_or(1))?,
            None => civil::Date::new(year, small(3), small(4))?,
        };
        let microsecond: i32 = format!("{:0<6.6}", found.text(11, text).unwrap_or_default()).parse().unwrap_or(0);
        let time = civil::Time::new(small(7), small(9), small(10), microsecond * 1000)?;
        let offset: Option<Offset> = found.text(12, text).map(strptime::offset).transpose()?;
        Ok::<_, jiff::Error>(DateTime::new(date.to_datetime(time), offset))
    };
    read().map_err(|error| Error::new(format!("'{text}' is not a date: {error}")))
}
