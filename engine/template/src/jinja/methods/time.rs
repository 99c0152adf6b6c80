//! The attributes and methods of dates, times, datetimes and timedeltas.

use jiff::tz::{Offset, TimeZone};
use jiff::{Timestamp, civil};
use playbox_value::{Args, DateTime, Error, Result, Text, TimeDelta, Value, bail};

use super::{calendar, integer, string, zone};

pub const OF_DATES: [&str; 9] =
    ["strftime", "isoformat", "replace", "weekday", "isoweekday", "isocalendar", "toordinal", "ctime", "timetuple"];
pub const OF_TIMES: [&str; 6] = ["strftime", "isoformat", "replace", "utcoffset", "tzname", "dst"];
/// Besides those of dates and times.
pub const OF_DATETIMES: [&str; 6] = ["timestamp", "date", "time", "timetz", "astimezone", "utctimetuple"];

const FIELDS: [&str; 7] = ["year", "month", "day", "hour", "minute", "second", "microsecond"];

fn moment(value: &Value) -> Option<DateTime> {
    match value {
        Value::Date(date) => Some(DateTime::naive(date.at(0, 0, 0, 0))),
        Value::DateTime(moment) | Value::Time(moment) => Some(*moment),
        _ => None,
    }
}

/// A moment as a value of the same type as `model`.
fn like(model: &Value, moment: DateTime) -> Value {
    match model {
        Value::Date(_) => Value::Date(moment.civil.date()),
        Value::Time(_) => time_of(moment),
        _ => moment.into(),
    }
}

fn time_of(moment: DateTime) -> Value {
    Value::Time(DateTime::new(civil::date(1900, 1, 1).to_datetime(moment.civil.time()), moment.offset))
}

/// Which of [`FIELDS`] a value has.
fn own_fields(value: &Value) -> std::ops::Range<usize> {
    match value {
        Value::Date(_) => 0..3,
        Value::Time(_) => 3..7,
        _ => 0..7,
    }
}

fn fields(moment: &DateTime) -> [i32; 7] {
    let at = moment.civil;
    [
        at.year().into(),
        at.month().into(),
        at.day().into(),
        at.hour().into(),
        at.minute().into(),
        at.second().into(),
        moment.microsecond(),
    ]
}

pub fn attribute(value: &Value, name: &str) -> Option<Value> {
    Some(match (value, name) {
        (Value::Date(_), "resolution") => TimeDelta { microseconds: 86_400_000_000 }.into(),
        (_, "resolution") => TimeDelta { microseconds: 1 }.into(),
        (Value::TimeDelta(delta), "days") => delta.parts().0.into(),
        (Value::TimeDelta(delta), "seconds") => delta.parts().1.into(),
        (Value::TimeDelta(delta), "microseconds") => delta.parts().2.into(),
        (Value::TimeDelta(_), _) => return None,
        (Value::DateTime(moment) | Value::Time(moment), "tzinfo") => zone::of(moment),
        (Value::DateTime(_) | Value::Time(_), "fold") => 0.into(),
        (_, "min") => like(value, DateTime::naive(civil::date(1, 1, 1).into())),
        (_, "max") => like(value, DateTime::naive(civil::date(9999, 12, 31).at(23, 59, 59, 999_999_000))),
        _ => fields(&moment(value)?)[own_fields(value).find(|&index| FIELDS[index] == name)?].into(),
    })
}

/// What `isocalendar` and `timetuple` give are named tuples.
pub fn named_field(tuple: &[Value], name: &str) -> Option<Value> {
    let names: &[&str] = match tuple.len() {
        3 => &["year", "week", "weekday"],
        9 => &["tm_year", "tm_mon", "tm_mday", "tm_hour", "tm_min", "tm_sec", "tm_wday", "tm_yday", "tm_isdst"],
        _ => &[],
    };
    let position = names.iter().position(|known| *known == name)?;
    tuple.iter().all(Value::is_integer).then(|| tuple[position].clone())
}

pub fn call(value: &Value, name: &str, args: &Args) -> Result<Value> {
    let Some(moment) = moment(value) else {
        return Ok(if let Value::TimeDelta(delta) = value { delta.total_seconds().into() } else { Value::None });
    };
    let date = moment.civil.date();
    Ok(match (name, value) {
        _ if calendar::METHODS.contains(&name) => like(value, calendar::call(name, args)?),
        ("strftime", _) => moment.strftime(string(args.require(["format"])?[0])?).into(),
        ("isoformat", Value::Date(_)) => value.to_string().into(),
        ("isoformat", Value::Time(_)) => clock(&moment, args.bind(["timespec"])?[0])?.into(),
        ("isoformat", _) => {
            let [separator, precision] = args.bind(["sep", "timespec"])?;
            let separator = separator.map_or(Ok("T"), string)?.chars().next().unwrap_or('T');
            format!("{date}{separator}{}", clock(&moment, precision)?).into()
        }
        ("replace", _) => like(value, replace(&moment, own_fields(value), args)?),
        ("astimezone", _) => {
            let instant = moment.to_zoned()?.timestamp();
            let local = DateTime { offset: Some(TimeZone::system().to_offset(instant)), is_local: true, ..moment };
            at_instant(instant, &zone::read(args.bind(["tz"])?[0])?.unwrap_or(local)).into()
        }
        _ if args.values().next().is_some() => bail!("takes no arguments"),
        ("weekday", _) => date.weekday().to_monday_zero_offset().into(),
        ("isoweekday", _) => date.weekday().to_monday_one_offset().into(),
        ("isocalendar", _) => {
            let week = date.iso_week_date();
            Value::tuple([week.year().into(), week.week().into(), week.weekday().to_monday_one_offset().into()])
        }
        ("toordinal", _) => (date.duration_since(civil::date(1, 1, 1)).as_hours() / 24 + 1).into(),
        ("ctime", _) => moment.strftime("%c").into(),
        ("timetuple", _) => time_tuple(&moment, -1),
        ("utctimetuple", _) if moment.offset.is_none() => time_tuple(&moment, 0),
        ("utctimetuple", _) => time_tuple(&DateTime::naive_in(&TimeZone::UTC, moment.to_zoned()?.timestamp()), 0),
        ("timestamp", _) => (moment.to_zoned()?.timestamp().as_microsecond() as f64 / 1e6).into(),
        ("date", _) => Value::Date(date),
        ("time", _) => time_of(DateTime::naive(moment.civil)),
        ("timetz", _) => time_of(moment),
        _ => zone::call(&moment, name).into(),
    })
}

/// An instant as it is in the zone of another moment.
pub fn at_instant(instant: Timestamp, zone: &DateTime) -> DateTime {
    DateTime { civil: DateTime::naive_in(&TimeZone::fixed(zone.offset.unwrap_or(Offset::UTC)), instant).civil, ..*zone }
}

pub fn out_of_range(error: impl std::fmt::Display) -> Error {
    Error::new(format!("date value out of range: {error}"))
}

fn time_tuple(moment: &DateTime, is_summer: i32) -> Value {
    let days = [moment.civil.weekday().to_monday_zero_offset().into(), moment.civil.day_of_year().into(), is_summer];
    Value::tuple(fields(moment).into_iter().take(6).chain(days).map(Value::from))
}

fn clock(moment: &DateTime, precision: Option<&Value>) -> Result<String> {
    let length = match precision.map_or(Ok("auto"), string)? {
        "auto" => return Ok(moment.time_text()),
        "hours" => 2,
        "minutes" => 5,
        "seconds" => 8,
        "milliseconds" => 12,
        "microseconds" => 15,
        other => bail!("unknown timespec '{other}'"),
    };
    Ok(format!("{}{}", &moment.strftime("%X.%f")[..length], moment.offset_text(":")))
}

/// `own` says which fields the value has.
fn replace(moment: &DateTime, own: std::ops::Range<usize>, args: &Args) -> Result<DateTime> {
    let mut args = args.clone();
    let zone = args.take("tzinfo").map_or(Ok(Some(*moment)), |zone| zone::read(Some(&zone)))?;
    let names = FIELDS[own.clone()].iter().map(|name| Text::from(*name));
    if args.positional.len() > own.len() {
        bail!("takes at most {} arguments", own.len());
    }
    args.keywords.extend(names.zip(std::mem::take(&mut args.positional)));
    let mut fields = fields(moment).map(i128::from);
    for (index, replacement) in args.bind(FIELDS)?.into_iter().enumerate() {
        match replacement {
            Some(_) if !own.contains(&index) => bail!("there is no {} to replace", FIELDS[index]),
            Some(replacement) => fields[index] = integer(replacement)?,
            None => {}
        }
    }
    if fields[0] < 1 {
        return Err(out_of_range("the first year is 1"));
    }
    let small = |index: usize| i8::try_from(fields[index]).map_err(out_of_range);
    let (year, nanosecond) =
        (fields[0].try_into().map_err(out_of_range)?, fields[6].saturating_mul(1000).try_into().map_err(out_of_range)?);
    let civil = civil::DateTime::new(year, small(1)?, small(2)?, small(3)?, small(4)?, small(5)?, nanosecond);
    let civil = civil.map_err(out_of_range)?;
    Ok(zone.map_or(DateTime::naive(civil), |zone| DateTime { civil, ..zone }))
}
