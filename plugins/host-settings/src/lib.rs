//! The modules that set a host's name, time zone and locales.

mod hostname;
mod locales;
mod timezone;

use playbox_sdk::files::{self, Answer, Query};
use playbox_sdk::spelling;

playbox_sdk::modules! { hostname => hostname::hostname, timezone => timezone::timezone, locale_gen => locales::locale_gen }

/// It exists while systemd is running.
const SYSTEMD: &str = "/run/systemd/system";

/// Reads files in one round trip.
fn read<const COUNT: usize>(paths: [&str; COUNT]) -> [Answer; COUNT] {
    files::inspect(paths.map(|path| Query::new(path).follow(true).content()))
}

/// Empty if there is no such file.
fn text(answer: Answer) -> playbox_sdk::Result<String> {
    Ok(spelling::into_text(answer?.and_then(|entry| entry.content).unwrap_or_default()))
}

fn exists(answer: &Answer) -> bool {
    matches!(answer, Ok(Some(_)))
}
