//! The colours of Ansible's output, and fitting text to a width.

use playbox::events::Status;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    Ok,
    Changed,
    Skipped,
    Error,
    Unreachable,
    Warning,
    Verbose,
    Faint,
}

impl Style {
    /// The nearest to one of Ansible's colours.
    pub fn named(colour: &str) -> Self {
        match colour.trim_start_matches("bright ") {
            _ if colour == "bright red" => Self::Unreachable,
            "green" => Self::Ok,
            "yellow" => Self::Changed,
            "cyan" => Self::Skipped,
            "red" => Self::Error,
            "purple" | "magenta" => Self::Warning,
            "blue" => Self::Verbose,
            "dark gray" => Self::Faint,
            _ => Self::Plain,
        }
    }

    /// Appends `text`, colouring each line apart so that pagers and CI logs keep the colour.
    pub fn paint(self, text: &str, colour: bool, output: &mut String) {
        let code = match self {
            _ if !colour => return output.push_str(text),
            Self::Plain => return output.push_str(text),
            Self::Ok => "0;32",
            Self::Changed => "0;33",
            Self::Skipped => "0;36",
            Self::Error => "0;31",
            Self::Unreachable => "1;31",
            Self::Warning => "1;35",
            Self::Verbose => "0;34",
            Self::Faint => "1;30",
        };
        for line in text.split_inclusive('\n') {
            let (line, end) = line.strip_suffix('\n').map_or((line, ""), |line| (line, "\n"));
            output.extend(["\x1b[", code, "m", line, "\x1b[0m", end]);
        }
    }
}

impl From<Status> for Style {
    fn from(status: Status) -> Self {
        match status {
            Status::Ok => Self::Ok,
            Status::Changed => Self::Changed,
            Status::Skipped => Self::Skipped,
            Status::Failed => Self::Error,
            Status::Unreachable => Self::Unreachable,
        }
    }
}

/// Makes one line of at most `width` columns.
pub fn shorten(text: &str, width: usize) -> String {
    let line = text.replace(['\n', '\r', '\t'], " ");
    if line.width() <= width {
        return line;
    }
    let mut used = 0;
    let fits = |character: &char| {
        used += character.width().unwrap_or(0);
        used < width
    };
    line.chars().take_while(fits).chain(['…']).collect()
}
