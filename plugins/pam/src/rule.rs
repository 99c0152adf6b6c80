//! The rules in a PAM service's file.

use std::ops::Range;

use playbox_sdk::files::Lines;
use playbox_sdk::spelling;

#[derive(Clone, PartialEq)]
pub struct Rule {
    pub kind: String,
    pub control: String,
    pub module: String,
    pub arguments: Vec<String>,
}

/// A rule or an `@include`, where the file has it.
pub struct Statement {
    /// More than one, if they end in backslashes.
    pub lines: Range<usize>,
    pub rule: Option<Rule>,
    /// With its `#`, or empty.
    pub comment: String,
}

impl Rule {
    fn parse(text: &str) -> Option<Self> {
        let mut words = words(text).into_iter();
        let (kind, control, module) = (words.next()?, control(&words.next()?), words.next()?);
        Some(Self { kind, control, module, arguments: words.collect() })
    }

    /// Whether they are the same, but for their arguments.
    pub fn is_like(&self, other: &Self) -> bool {
        (&self.kind, &self.control, &self.module) == (&other.kind, &other.control, &other.module)
    }

    pub fn line(&self, comment: &str) -> Vec<u8> {
        let rest = self.arguments.iter().map(String::as_str).chain([comment]).collect::<Vec<_>>().join(" ");
        spelling::bytes(format!("{:<10} {} {} {rest}", self.kind, self.control, self.module).trim_end()).into_owned()
    }
}

pub fn statements(lines: &Lines) -> Vec<Statement> {
    let (mut found, mut text, mut start) = (Vec::new(), String::new(), 0);
    let mut comments = Vec::new();
    for (number, line) in lines.iter().map(spelling::text).enumerate() {
        let (code, comment) = line.split_at(line.find('#').unwrap_or(line.len()));
        comments.extend((!comment.is_empty()).then(|| comment.to_owned()));
        if let Some(begun) = code.trim_end().strip_suffix('\\') {
            text.extend([begun, " "]);
            continue;
        }
        text.push_str(code);
        if !text.trim().is_empty() {
            found.push(Statement { lines: start..number + 1, rule: Rule::parse(&text), comment: comments.join(" ") });
        }
        text.clear();
        comments.clear();
        start = number + 1;
    }
    found
}

/// Splits at spaces, except inside brackets.
pub fn words(text: &str) -> Vec<String> {
    let (mut bracketed, mut previous) = (false, ' ');
    let pieces = text.split(|character: char| {
        match character {
            '[' if previous.is_whitespace() => bracketed = true,
            ']' if previous != '\\' => bracketed = false,
            _ => {}
        }
        previous = character;
        !bracketed && character.is_whitespace()
    });
    pieces.filter(|piece| !piece.is_empty()).map(str::to_owned).collect()
}

/// A control, without the spaces that make no difference.
pub fn control(text: &str) -> String {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    text.replace(" =", "=").replace("= ", "=").replace("[ ", "[").replace(" ]", "]")
}

/// A control that PAM cannot read makes the whole service refuse everyone.
pub fn is_control(control: &str) -> bool {
    const WORDS: [&str; 7] = ["required", "requisite", "sufficient", "optional", "include", "substack", "definitive"];
    const ACTIONS: [&str; 6] = ["ignore", "bad", "die", "ok", "done", "reset"];
    const RESULTS: &str = "success open_err symbol_err service_err system_err buf_err perm_denied auth_err cred_insufficient \
        authinfo_unavail user_unknown maxtries new_authtok_reqd acct_expired session_err cred_unavail cred_expired cred_err \
        no_module_data conv_err authtok_err authtok_recover_err authtok_lock_busy authtok_disable_aging try_again ignore abort \
        authtok_expired module_unknown bad_item conv_again incomplete default";
    let is_pair = |(result, action): (&str, &str)| {
        RESULTS.split(' ').any(|known| known == result) && (ACTIONS.contains(&action) || action.parse::<u16>().is_ok())
    };
    match control.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        Some(pairs) => pairs.split(' ').all(|pair| pair.split_once('=').is_some_and(is_pair)),
        None => WORDS.contains(&control),
    }
}
