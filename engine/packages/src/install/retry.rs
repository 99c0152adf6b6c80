//! Asking a busy or failing server again.

use std::io::{self, ErrorKind};
use std::time::Duration;

use crate::fetch::Reply;

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// Gives the first answer that another try would not change, or else the last.
pub fn persistently(send: impl Fn() -> io::Result<Reply>) -> io::Result<Reply> {
    let mut tried = 0;
    loop {
        let answer = send();
        let tries = match answer.as_ref().map(|reply| reply.status).map_err(io::Error::kind) {
            Ok(429) => 7,
            Ok(408 | 500 | 502..600) => 5,
            Err(ErrorKind::ConnectionReset | ErrorKind::BrokenPipe | ErrorKind::UnexpectedEof) => 4,
            // Each of these has taken its time already.
            Err(ErrorKind::TimedOut) => 3,
            _ => 1,
        };
        if tried + 1 >= tries {
            return answer;
        }
        let asked = answer.ok().and_then(|reply| reply.header("retry-after")?.parse().ok());
        std::thread::sleep(asked.map_or(FIRST_PAUSE * (1 << tried), Duration::from_secs).min(LONGEST_PAUSE));
        tried += 1;
    }
}
