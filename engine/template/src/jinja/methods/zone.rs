//! A datetime's `tzinfo`: a fixed offset, with its name.

use std::sync::Arc;

use jiff::tz::Offset;
use playbox_value::{Args, DateTime, Object, Result, TimeDelta, Value, bail};

/// A moment in the zone, which has an offset.
struct Zone(DateTime);

pub fn of(moment: &DateTime) -> Value {
    moment.offset.map_or(Value::None, |_| Value::Object(Arc::new(Zone(*moment))))
}

/// A moment that has the zone in an argument, if one is given.
pub fn read(argument: Option<&Value>) -> Result<Option<DateTime>> {
    match super::given(argument) {
        None => Ok(None),
        Some(zone) if let Some(Zone(moment)) = zone.as_object() => Ok(Some(*moment)),
        Some(other) => bail!("expected another datetime's tzinfo, not {}", other.type_name()),
    }
}

/// The methods that a zone shares with the times in it.
pub fn call(moment: &DateTime, name: &str) -> Option<Value> {
    Some(match name {
        "utcoffset" => {
            moment.offset.map(|offset| TimeDelta { microseconds: i64::from(offset.seconds()) * 1_000_000 }).into()
        }
        "tzname" => moment.offset.map(|_| moment.strftime("%Z")).into(),
        "dst" => Value::None,
        _ => return None,
    })
}

impl Object for Zone {
    fn type_name(&self) -> &'static str {
        "timezone"
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        (name == "utc").then(|| of(&DateTime::new(self.0.civil, Some(Offset::UTC))))
    }

    fn call_method(&self, name: &str, _: &Args) -> Option<Result<Value>> {
        call(&self.0, name).map(Ok)
    }

    fn text(&self) -> Option<String> {
        Some(self.0.strftime("%Z"))
    }
}
