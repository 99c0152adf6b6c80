//! Reads a date by the rules of Python's `strptime`.

use jiff::civil;
use jiff::tz::Offset;
use playbox_value::{DateTime, Error, Result, bail};

use crate::jinja::support::compile;

const MONTHS: &str = "january|february|march|april|may|june|july|august|september|october|november|december";
const SHORT_MONTHS: &str = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec";

fn directive_pattern(letter: char) -> Option<&'static str> {
    Some(match letter {
        'Y' => r"\d{4}",
        'y' => r"\d\d",
        'm' | 'I' => "1[0-2]|0?[1-9]",
        'd' | 'e' => r"3[01]|[12]\d|[0 ]?[1-9]",
        'j' => r"36[0-6]|3[0-5]\d|[0-2]?\d?\d",
        'H' => r"2[0-3]|[01]?\d",
        'M' | 'S' => r"[0-5]?\d",
        'f' => r"\d{1,6}",
        'p' => "am|pm",
        'B' => MONTHS,
        'b' => SHORT_MONTHS,
        'A' => "(?:mon|tues|wednes|thurs|fri|satur|sun)day",
        'a' => "mon|tue|wed|thu|fri|sat|sun",
        'w' | 'u' => "[0-7]",
        'z' => r"[-+]\d\d:?[0-5]\d(?::?[0-5]\d)?|(?-i:Z)",
        'Z' => "[a-z]{3,5}",
        _ => return None,
    })
}

/// A pattern for the format, and the directive that each of its groups stands for.
fn format_pattern(format: &str) -> Result<(String, Vec<char>)> {
    let (mut pattern, mut letters) = (String::from("(?ai)"), Vec::new());
    let format = format
        .split("%%")
        .map(|part| part.replace("%c", "%a %b %d %X %Y").replace("%x", "%m/%d/%y").replace("%X", "%H:%M:%S"));
    let format = format.collect::<Vec<_>>().join("%%");
    let mut characters = format.chars();
    while let Some(character) = characters.next() {
        match (character, if character == '%' { characters.next() } else { None }) {
            ('%', Some(letter)) if let Some(group) = directive_pattern(letter) => {
                pattern += &format!("({group})");
                letters.push(letter);
            }
            ('%', letter) if letter != Some('%') => {
                bail!("%{} is not supported in a date's format", letter.unwrap_or(' '))
            }
            _ if !character.is_whitespace() => pattern += &playbox_pattern::escape(&character.to_string()),
            _ if pattern.ends_with(r"\s+") => {}
            _ => pattern += r"\s+",
        }
    }
    Ok((pattern, letters))
}

pub fn parse(text: &str, format: &str) -> Result<DateTime> {
    let (pattern, letters) = format_pattern(format)?;
    let Some(found) = compile(&pattern, None, None)?.match_whole(text)? else {
        bail!("'{text}' does not match the format '{format}'");
    };
    let field = |wanted| found.text(letters.iter().position(|&letter| letter == wanted)? + 1, text);
    let number = |letter| field(letter)?.trim().parse::<i16>().ok();
    let named_month = field('B').or(field('b')).and_then(|name| SHORT_MONTHS.find(&name[..3].to_lowercase()));
    let afternoon = field('p').is_some_and(|half| half.eq_ignore_ascii_case("pm"));

    let year = number('Y').or(number('y').map(|year| year + if year < 69 { 2000 } else { 1900 })).unwrap_or(1900);
    let month = number('m').or(named_month.map(|at| at as i16 / 4 + 1)).unwrap_or(1);
    let day = number('d').or(number('e')).unwrap_or(1);
    let hour = number('H').or(number('I').map(|hour| hour % 12 + 12 * i16::from(afternoon))).unwrap_or(0);
    let [month, day, hour, minute, second] =
        [month, day, hour, number('M').unwrap_or(0), number('S').unwrap_or(0)].map(|part| part as i8);
    let nanosecond = format!("{:0<9}", field('f').unwrap_or_default()).parse().unwrap_or(0);
    let moment = civil::DateTime::new(year, month, day, hour, minute, second, nanosecond).and_then(|moment| {
        let civil = number('j').map_or(Ok(moment), |day| moment.with().day_of_year(day).build())?;
        Ok(DateTime::new(civil, field('z').map(offset).transpose()?))
    });
    moment.map_err(|error| Error::new(format!("'{text}' is not a date: {error}")))
}

pub fn offset(zone: &str) -> Result<Offset, jiff::Error> {
    let digits = zone.bytes().filter(u8::is_ascii_digit).map(|digit| i32::from(digit - b'0'));
    let seconds: i32 = digits.zip([36_000, 3600, 600, 60, 10, 1]).map(|(digit, worth)| digit * worth).sum();
    Offset::from_seconds(if zone.starts_with('-') { -seconds } else { seconds })
}
