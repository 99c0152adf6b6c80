//! What a server answered, and the spellings that HTTP uses.

use playbox_sdk::files::{self, Query};
use playbox_sdk::http::{self, Head, Response};
use playbox_sdk::time::Civil;
use playbox_sdk::types::{Error, ErrorKind};
use playbox_sdk::{Result, path};

use crate::cookies::Cookies;

/// The usual words for each status. Playbooks look for them in `msg`.
const REASONS: &str = "300 Multiple Choices,301 Moved Permanently,302 Found,303 See Other,304 Not Modified,\
    305 Use Proxy,307 Temporary Redirect,308 Permanent Redirect,400 Bad Request,401 Unauthorized,\
    402 Payment Required,403 Forbidden,404 Not Found,405 Method Not Allowed,406 Not Acceptable,\
    407 Proxy Authentication Required,408 Request Timeout,409 Conflict,410 Gone,411 Length Required,\
    412 Precondition Failed,413 Content Too Large,414 URI Too Long,415 Unsupported Media Type,\
    416 Range Not Satisfiable,417 Expectation Failed,421 Misdirected Request,422 Unprocessable Entity,423 Locked,\
    424 Failed Dependency,425 Too Early,426 Upgrade Required,428 Precondition Required,429 Too Many Requests,\
    431 Request Header Fields Too Large,451 Unavailable For Legal Reasons,500 Internal Server Error,\
    501 Not Implemented,502 Bad Gateway,503 Service Unavailable,504 Gateway Timeout,505 HTTP Version Not Supported,\
    507 Insufficient Storage,508 Loop Detected,511 Network Authentication Required";

const LARGEST_BODY: usize = 256 << 20;

pub struct Reply {
    /// The address that answered.
    pub url: String,
    pub redirected: bool,
    pub head: Head,
    pub body: Body,
    pub cookies: Cookies,
}

pub enum Body {
    Read(Vec<u8>),
    /// With the longest silence to wait through.
    Unread(Response, u64),
    /// A file on the machine.
    File(String),
}

impl Reply {
    pub fn from_file(url: String) -> std::result::Result<Self, Error> {
        let path = http::decode(url.trim_start_matches("file://"));
        let [answer] = files::inspect([Query::new(&path).follow(true)]);
        let Some(entry) = answer?.filter(files::Entry::is_file) else {
            return Err(Error { kind: ErrorKind::NotFound, message: format!("There is no file {path}"), code: None });
        };
        let head = Head { status: 200, headers: vec![("content-length".to_owned(), entry.size.to_string())] };
        Ok(Self { url, redirected: false, head, body: Body::File(path), cookies: Cookies::default() })
    }

    pub fn message(&self) -> String {
        if self.head.succeeded() {
            return format!("OK ({} bytes)", self.head.header("content-length").unwrap_or("unknown"));
        }
        let status = self.head.status.to_string();
        let reason = REASONS.split(',').find_map(|entry| entry.strip_prefix(&status));
        format!("HTTP Error {status}:{}", reason.unwrap_or_default())
    }

    /// What to call the body in a folder. Whatever the server says, it is one plain name.
    pub fn file_name(&self) -> String {
        let field = |name| parameter(self.head.header("content-disposition")?, ';', name);
        let encoded = || Some(http::decode(field("filename*")?.splitn(3, '\'').nth(2)?));
        let offered = field("filename").map(str::to_owned).or_else(encoded);
        let names = [offered.as_deref().map(path::name).map(str::to_owned), Some(last_segment(&self.url))];
        let is_plain = |name: &String| !matches!(name.as_str(), "" | "." | "..");
        names.into_iter().flatten().find(is_plain).unwrap_or_else(|| "index.html".to_owned())
    }
}

impl Body {
    /// The path of a file on the machine that holds the body.
    pub fn save(&mut self) -> Result<String> {
        let path = match self {
            Self::Unread(response, patience) => response.save(*patience)?,
            Self::File(path) => path.clone(),
            Self::Read(_) => return Err("the response was not kept on the host".into()),
        };
        *self = Self::File(path.clone());
        Ok(path)
    }

    pub fn read(self) -> Result<Vec<u8>> {
        match self {
            Self::Read(bytes) => Ok(bytes),
            Self::File(path) => Ok(files::read(&path)?.unwrap_or_default()),
            Self::Unread(response, patience) => {
                let mut bytes = Vec::new();
                loop {
                    match response.read(patience)? {
                        part if part.is_empty() => return Ok(bytes),
                        part => bytes.extend(part),
                    }
                    if bytes.len() > LARGEST_BODY {
                        return Err("The response is larger than 256 MiB".into());
                    }
                }
            }
        }
    }
}

/// Why a request got no answer. Playbooks look in it for Python's words, such as `Errno 111` and `timed out`.
pub fn unanswered(error: &Error) -> String {
    let cause = error.message.rsplit(": ").next().unwrap_or_default();
    match (error.kind, error.code) {
        (ErrorKind::ConnectionFailed, Some(code)) => format!("Request failed: <urlopen error [Errno {code}] {cause}>"),
        (ErrorKind::TimedOut, _) => format!("Request failed: <urlopen error timed out>. {}", error.message),
        _ => format!("Request failed: {}", error.message),
    }
}

/// What follows the last slash of a URL's path.
pub fn last_segment(url: &str) -> String {
    let path = url[http::origin(url).len()..].split(['?', '#']).next().unwrap_or_default();
    path.rsplit('/').next().unwrap_or_default().to_owned()
}

/// The value of `name` in a header such as `attachment; filename="a;b"`.
pub fn parameter<'a>(header: &'a str, separator: char, name: &str) -> Option<&'a str> {
    let mut quoted = false;
    let parts = header.split(|character| {
        quoted ^= character == '"';
        character == separator && !quoted
    });
    let (_, value) =
        parts.filter_map(|part| part.split_once('=')).find(|(key, _)| key.trim().eq_ignore_ascii_case(name))?;
    Some(value.trim().trim_matches('"'))
}

const MONTHS: &str = "JanFebMarAprMayJunJulAugSepOctNovDec";

/// The seconds since the Unix epoch of a date such as `Thu, 01-Jan-70 00:00:01 GMT`.
pub fn parse_date(text: &str) -> Option<i64> {
    let mut words = text.split_once(',')?.1.split([' ', '-', ':']).filter(|word| !word.is_empty());
    let (day, month) = (words.next()?.parse::<u8>().ok()?, words.next()?.get(..3)?);
    let month = (1..=12).find(|number| MONTHS[(number - 1) * 3..][..3].eq_ignore_ascii_case(month))?;
    let mut number = || words.next()?.parse::<u16>().ok().map(i64::from);
    let (year, hour, minute, second) = (number()?, number()?, number()?, number()?);
    let year = match year {
        ..70 => year + 2000,
        70..100 => year + 1900,
        _ => year,
    };
    let moment = Civil { year, month: month as i64, day: day.into(), hour, minute, second };
    Some(moment.days() * 86_400 + hour * 3600 + minute * 60 + second)
}

pub fn http_date(seconds: i64) -> String {
    let moment = Civil::at(seconds);
    let name = |names: &'static str, index: i64| &names[index as usize * 3..][..3];
    let weekday = name("SunMonTueWedThuFriSat", moment.weekday());
    let month = name(MONTHS, moment.month - 1);
    format!("{weekday}, {:02} {month} {} {} GMT", moment.day, moment.year, moment.time())
}
