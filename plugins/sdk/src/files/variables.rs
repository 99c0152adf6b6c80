//! Files of `NAME=value` lines, such as those in `/etc/default` and `/etc/sysconfig`.

use super::Lines;
use crate::spelling;

impl Lines<'_> {
    /// The last value that `name` is given, without its quotes or a comment.
    pub fn variable(&self, name: &str) -> Option<String> {
        let value = spelling::text(self.iter().rev().find_map(|line| value(line, name))?);
        Some(value.split(" #").next()?.trim().trim_matches(['"', '\'']).to_owned())
    }

    /// Replaces each line that sets `name`, or adds one. `spelled` is written as it is.
    pub fn set_variable(&mut self, name: &str, spelled: &str) {
        let new = spelling::into_bytes(format!("{name}={spelled}"));
        let numbers: Vec<_> =
            self.iter().enumerate().filter_map(|(number, line)| value(line, name).map(|_| number)).collect();
        if numbers.is_empty() {
            self.push(&new);
        }
        numbers.into_iter().for_each(|number| self.set(number, &new));
    }
}

fn value<'a>(line: &'a [u8], name: &str) -> Option<&'a [u8]> {
    line.trim_ascii_start().strip_prefix(name.as_bytes())?.trim_ascii_start().strip_prefix(b"=")
}
