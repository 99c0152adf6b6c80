//! Permissions as `chmod` takes them: octal, or symbolic such as `u=rwX,go-w`.

use crate::{Failure, Result};

const EVERYONE: u32 = 0o7777;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Mode {
    Exact(u32),
    Symbolic(Vec<Action>),
}

/// One operator of a symbolic mode, with its letters.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Action {
    /// The bits of the users named. With none named, it is for all, less the umask.
    users: Option<u32>,
    operator: u8,
    letters: Vec<u8>,
}

impl Mode {
    pub fn parse(parameter: &str, text: &str) -> Result<Self> {
        let digits = text.trim();
        let mode = match u32::from_str_radix(digits.strip_prefix("0o").unwrap_or(digits), 8) {
            Ok(bits) => (bits <= EVERYONE).then_some(Self::Exact(bits)),
            Err(_) => actions(text).map(Self::Symbolic),
        };
        let problem =
            || format!("{parameter} must be in octal or symbolic form, such as 0644 or u=rw,g+r, got: {text}");
        mode.ok_or_else(|| Failure::of(parameter, problem()))
    }

    /// The mode that something with the mode `current` ends with.
    pub fn applied_to(&self, current: u32, directory: bool, umask: impl Fn() -> u32) -> u32 {
        match self {
            Self::Exact(bits) => *bits,
            Self::Symbolic(actions) => actions.iter().fold(current, |mode, action| {
                let bits = action.bits(mode, directory) & action.users.unwrap_or_else(|| !umask());
                match action.operator {
                    b'+' => mode | bits,
                    b'-' => mode & !bits,
                    _ => mode & !action.users.unwrap_or(EVERYONE) | bits,
                }
            }),
        }
    }

    /// The mode of something new. The umask is asked for only where it makes a difference.
    pub fn for_new(&self, directory: bool, umask: impl Fn() -> u32) -> u32 {
        let widest = if directory { 0o777 } else { 0o666 };
        let under = |umask: u32| self.applied_to(widest & !umask, directory, || umask);
        if under(0) == under(0o777) { under(0) } else { under(umask()) }
    }
}

impl Action {
    /// What the letters stand for, for all users.
    fn bits(&self, mode: u32, directory: bool) -> u32 {
        let bits = |letter: &u8| match letter {
            b'r' => 0o444,
            b'w' => 0o222,
            b'x' => 0o111,
            b'X' if directory || mode & 0o111 != 0 => 0o111,
            b's' => 0o6000,
            b't' => 0o1000,
            b'u' => (mode >> 6 & 7) * 0o111,
            b'g' => (mode >> 3 & 7) * 0o111,
            b'o' => (mode & 7) * 0o111,
            _ => 0,
        };
        self.letters.iter().map(bits).fold(0, |all, bits| all | bits)
    }
}

fn actions(text: &str) -> Option<Vec<Action>> {
    let mut actions: Vec<Action> = Vec::new();
    for clause in text.split(',') {
        let (names, rest) = clause.split_at(clause.find(['+', '-', '='])?);
        let mut users = None;
        for name in names.bytes() {
            *users.get_or_insert(0) |= match name {
                b'u' => 0o4700,
                b'g' => 0o2070,
                b'o' => 0o1007,
                b'a' => EVERYONE,
                _ => return None,
            };
        }
        for byte in rest.bytes() {
            match byte {
                b'+' | b'-' | b'=' => actions.push(Action { users, operator: byte, letters: Vec::new() }),
                _ if b"rwxXstugo".contains(&byte) => actions.last_mut()?.letters.push(byte),
                _ => return None,
            }
        }
    }
    Some(actions)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modes_mean_what_they_do_to_chmod() {
        for (text, current, directory, expected) in [
            ("644", 0, false, 0o644),
            ("0o2755", 0, false, 0o2755),
            ("u=rwX,go=rX", 0o600, false, 0o644),
            ("u=rwX,go=rX", 0o600, true, 0o755),
            ("g=u,o=", 0o2745, false, 0o770),
            ("u+s-w,o+t", 0o644, false, 0o5444),
            ("+w", 0o444, false, 0o644),
            ("=rw", 0o777, false, 0o644),
        ] {
            let mode = Mode::parse("mode", text).unwrap();
            assert_eq!(mode.applied_to(current, directory, || 0o022), expected, "{text}");
        }
        for text in ["", "10000", "888", "u", "z+r", "u+q", "u+r,", "preserve"] {
            assert!(Mode::parse("mode", text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_complete_mode_needs_no_umask() {
        assert_eq!(Mode::parse("mode", "u=rw,g=r,o=").unwrap().for_new(false, || unreachable!()), 0o640);
        assert_eq!(Mode::parse("mode", "u+x").unwrap().for_new(false, || 0o027), 0o740);
    }
}
