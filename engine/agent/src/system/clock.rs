//! The machine's clock and time zone, by its C library.

use std::ffi::CStr;
use std::time::SystemTime;

use crate::protocol::{LocalTime, Timestamp};

pub fn timestamp() -> Timestamp {
    let elapsed = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    Timestamp { seconds: elapsed.as_secs() as i64, nanoseconds: elapsed.subsec_nanos() }
}

pub fn now() -> LocalTime {
    const SEASON: i64 = 91 * 24 * 60 * 60;
    let time = timestamp();
    reload_zone();
    let (fields, zone) = local(time.seconds);
    let summer = (0..4).map(|season| local(time.seconds + season * SEASON)).find(|(fields, _)| fields.tm_isdst > 0);
    LocalTime {
        time,
        utc_offset: fields.tm_gmtoff as i32,
        summer_zone: summer.map_or_else(|| zone.clone(), |(_, zone)| zone),
        zone,
    }
}

/// The moment at which the local time is what the time in UTC is at `seconds`.
pub fn from_local(seconds: i64) -> i64 {
    reload_zone();
    let less_offset_at = |moment: i64| seconds.saturating_sub(i64::from(local(moment).0.tm_gmtoff as i32));
    less_offset_at(less_offset_at(seconds))
}

/// The local time as `2031-05-17@09:30:00`.
pub(crate) fn backup_stamp() -> String {
    date_and_time(timestamp().seconds, '@')
}

/// A moment in local time, as `2031-05-17 09:30:00.250000`.
pub(crate) fn local_moment(moment: Timestamp) -> String {
    format!("{}.{:06}", date_and_time(moment.seconds, ' '), moment.nanoseconds / 1000)
}

fn date_and_time(seconds: i64, separator: char) -> String {
    reload_zone();
    let (time, _) = local(seconds);
    let date = format!("{}-{:02}-{:02}", time.tm_year + 1900, time.tm_mon + 1, time.tm_mday);
    format!("{date}{separator}{:02}:{:02}:{:02}", time.tm_hour, time.tm_min, time.tm_sec)
}

/// An earlier task may have changed the zone.
#[allow(unsafe_code)]
fn reload_zone() {
    unsafe extern "C" {
        fn tzset();
    }
    // SAFETY: it locks its own state, and playbox never changes its environment.
    unsafe { tzset() }
}

/// A moment's local fields, and its zone's abbreviation.
#[allow(unsafe_code)]
fn local(seconds: i64) -> (libc::tm, String) {
    let seconds = seconds as _;
    // SAFETY: zeroes are a valid `tm`, and `tm_zone` is null or a string that the library never frees.
    unsafe {
        let mut fields: libc::tm = std::mem::zeroed();
        libc::localtime_r(&raw const seconds, &raw mut fields);
        let zone = if fields.tm_zone.is_null() { c"UTC" } else { CStr::from_ptr(fields.tm_zone) };
        (fields, zone.to_string_lossy().into_owned())
    }
}
