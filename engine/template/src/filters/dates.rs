//! `strftime`, and `to_datetime`.

use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};
use playbox_value::{Args, DateTime, Error, Result, Value};

use super::numbers::to_number;
use crate::jinja::strptime::parse;
use crate::jinja::support::{flag, given, string, string_or};
use crate::jinja::{Library, Scope};

pub fn register(library: &mut Library) {
    library.filter("strftime", strftime).volatile();
    library.filter("to_datetime", |_, input, args| {
        parse(string(input)?, string_or(args.bind(["format"])?[0], "%Y-%m-%d %H:%M:%S")?).map(Value::from)
    });
}

fn strftime(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    const INVALID: &str = "Invalid value for epoch value";
    let [second, utc] = args.bind(["second", "utc"])?;
    let moment = match given(second).map(to_number).transpose().map_err(|error| error.context(INVALID))? {
        Some(second) => Timestamp::from_microsecond((second * 1e6).round_ties_even() as i64)
            .map_err(|_| Error::new(format!("{INVALID}: {second} seconds is out of the range of dates")))?,
        None => Timestamp::now(),
    };
    let offset = flag(utc, false).then_some(Offset::UTC);
    let civil = offset.map_or_else(TimeZone::system, TimeZone::fixed).to_datetime(moment);
    Ok(DateTime::new(civil, offset).strftime(string(input)?).into())
}
