//! The attributes and methods of dates, datetimes and timedeltas.

use jiff::civil;
use jiff::tz::TimeZone;

use super::{given, integer, string};
use crate::template::Args;
use crate::value::{DateTime, TimeDelta};
use crate::{Error, Result, Value, bail};

/// Those of dates come first.
#[rustfmt::skip]
pub const METHODS: [&str; 14] = [
    "strftime", "isoformat", "weekday", "isoweekday", "isocalendar", "toordinal", "ctime", "replace",
    "timestamp", "date", "time", "utcoffset", "astimezone", "fromtimestamp",
];

const FIELDS: [&str; 7] = ["year", "month", "day", "hour", "minute", "second", "microsecond"];

fn moment(value: &Value) -> Option<DateTime> {
    match value {
        Value::Date(date) => Some(DateTime::naive(date.at(0, 0, 0, 0))),
        Value::DateTime(moment) => Some(*moment),
        _ => None,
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
    match (value, name) {
        (Value::TimeDelta(delta), "days") => Some(delta.parts().0.into()),
        (Value::TimeDelta(delta), "seconds") => Some(delta.parts().1.into()),
        (Value::TimeDelta(delta), "microseconds") => Some(delta.parts().2.into()),
        (Value::DateTime(moment), "tzinfo") => Some(moment.offset.map(|_| moment.strftime("%Z")).into()),
        _ => {
            let known = &FIELDS[..if let Value::Date(_) = value { 3 } else { FIELDS.len() }];
            Some(fields(&moment(value)?)[known.iter().position(|field| *field == name)?].into())
        }
    }
}

pub fn call(value: &Value, name: &str, args: &Args) -> Result<Value> {
    let Some(moment) = moment(value) else {
        return Ok(if let Value::TimeDelta(delta) = value { delta.total_seconds().into() } else { Value::None });
    };
    let (is_date, date) = (matches!(value, Value::Date(_)), moment.civil.date());
    Ok(match name {
        "strftime" => moment.strftime(string(args.require(["format"])?[0])?).into(),
        "isoformat" if is_date => value.to_string().into(),
        "isoformat" => isoformat(&moment, args)?.into(),
        "replace" if is_date => Value::Date(replace(&moment, args)?.civil.date()),
        "replace" => replace(&moment, args)?.into(),
        "fromtimestamp" => {
            let seconds = args.require(["timestamp"])?[0].as_f64().ok_or_else(|| Error::new("expected a number"))?;
            DateTime::local(jiff::Timestamp::from_microsecond((seconds * 1e6).round() as i64).map_err(out_of_range)?)
                .into()
        }
        _ if args.values().next().is_some() => bail!("takes no arguments"),
        "weekday" => date.weekday().to_monday_zero_offset().into(),
        "isoweekday" => date.weekday().to_monday_one_offset().into(),
        "isocalendar" => {
            let week = date.iso_week_date();
            Value::tuple([week.year().into(), week.week().into(), week.weekday().to_monday_one_offset().into()])
        }
        "toordinal" => (date.duration_since(civil::date(1, 1, 1)).as_hours() / 24 + 1).into(),
        "ctime" => moment.strftime("%c").into(),
        "timestamp" => (moment.to_zoned()?.timestamp().as_microsecond() as f64 / 1e6).into(),
        "date" => Value::Date(date),
        "time" => moment.strftime(if moment.microsecond() == 0 { "%X" } else { "%X.%f" }).into(),
        "utcoffset" => {
            moment.offset.map(|offset| TimeDelta { microseconds: i64::from(offset.seconds()) * 1_000_000 }).into()
        }
        _ => {
            let instant = moment.to_zoned()?.timestamp();
            DateTime { offset: Some(TimeZone::system().to_offset(instant)), ..DateTime::local(instant) }.into()
        }
    })
}

fn out_of_range(error: impl std::fmt::Display) -> Error {
    Error::new(format!("date value out of range: {error}"))
}

fn isoformat(moment: &DateTime, args: &Args) -> Result<String> {
    let [separator, precision] = args.bind(["sep", "timespec"])?;
    let separator = separator.map_or(Ok("T"), string)?.chars().next().unwrap_or('T');
    let length = match precision.map_or(Ok("auto"), string)? {
        "auto" => return Ok(moment.isoformat(separator)),
        "hours" => 2,
        "minutes" => 5,
        "seconds" => 8,
        "milliseconds" => 12,
        "microseconds" => 15,
        other => bail!("unknown timespec '{other}'"),
    };
    Ok(format!("{}{separator}{}{}", moment.civil.date(), &moment.strftime("%X.%f")[..length], moment.offset_text(":")))
}

fn replace(moment: &DateTime, args: &Args) -> Result<DateTime> {
    let mut args = args.clone();
    let offset = match args.take("tzinfo") {
        None => moment.offset,
        Some(Value::None) => None,
        Some(_) => bail!("tzinfo can only be set to none"),
    };
    let mut fields = fields(moment).map(i128::from);
    for (field, replacement) in fields.iter_mut().zip(args.bind(FIELDS)?) {
        *field = given(replacement).map_or(Ok(*field), integer)?;
    }
    let small = |index: usize| i8::try_from(fields[index]).map_err(out_of_range);
    let (year, nanosecond) =
        (fields[0].try_into().map_err(out_of_range)?, fields[6].saturating_mul(1000).try_into().map_err(out_of_range)?);
    let civil = civil::DateTime::new(year, small(1)?, small(2)?, small(3)?, small(4)?, small(5)?, nanosecond);
    Ok(DateTime { civil: civil.map_err(out_of_range)?, offset })
}
