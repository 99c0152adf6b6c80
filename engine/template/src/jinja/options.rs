//! The settings that decide how a template's text is read.

use std::borrow::Cow;

use playbox_value::{Error, Result, Value, bail};

/// Delimiters and whitespace rules. The defaults are Ansible's.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    pub block_start_string: Cow<'static, str>,
    pub block_end_string: Cow<'static, str>,
    pub variable_start_string: Cow<'static, str>,
    pub variable_end_string: Cow<'static, str>,
    pub comment_start_string: Cow<'static, str>,
    pub comment_end_string: Cow<'static, str>,
    pub line_statement_prefix: Option<String>,
    pub line_comment_prefix: Option<String>,
    pub trim_blocks: bool,
    pub lstrip_blocks: bool,
    pub newline_sequence: &'static str,
    pub keep_trailing_newline: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            block_start_string: "{%".into(),
            block_end_string: "%}".into(),
            variable_start_string: "{{".into(),
            variable_end_string: "}}".into(),
            comment_start_string: "{#".into(),
            comment_end_string: "#}".into(),
            line_statement_prefix: None,
            line_comment_prefix: None,
            trim_blocks: true,
            lstrip_blocks: false,
            newline_sequence: "\n",
            keep_trailing_newline: false,
        }
    }
}

impl Options {
    /// The names that [`Options::set`] takes.
    pub const NAMES: [&str; 12] = [
        "block_start_string",
        "block_end_string",
        "variable_start_string",
        "variable_end_string",
        "comment_start_string",
        "comment_end_string",
        "line_statement_prefix",
        "line_comment_prefix",
        "trim_blocks",
        "lstrip_blocks",
        "newline_sequence",
        "keep_trailing_newline",
    ];

    /// Sets an option from a `#jinja2:` header, or from the parameter of the same name of the
    /// `template` module or lookup. `None` leaves it as it is.
    pub fn set(&mut self, name: &str, value: &Value) -> Result<()> {
        let flag = || value.to_boolean().ok_or_else(|| Error::new(format!("{name} must be true or false")));
        let text = || match value.as_str() {
            Some(text) if !text.is_empty() => Ok(text.to_owned()),
            _ => Err(Error::new(format!("{name} must be a string that is not empty"))),
        };
        match name {
            _ if value.is_none() && Options::NAMES.contains(&name) => {}
            "block_start_string" => self.block_start_string = text()?.into(),
            "block_end_string" => self.block_end_string = text()?.into(),
            "variable_start_string" => self.variable_start_string = text()?.into(),
            "variable_end_string" => self.variable_end_string = text()?.into(),
            "comment_start_string" => self.comment_start_string = text()?.into(),
            "comment_end_string" => self.comment_end_string = text()?.into(),
            "line_statement_prefix" => self.line_statement_prefix = Some(text()?),
            "line_comment_prefix" => self.line_comment_prefix = Some(text()?),
            "trim_blocks" => self.trim_blocks = flag()?,
            "lstrip_blocks" => self.lstrip_blocks = flag()?,
            "keep_trailing_newline" => self.keep_trailing_newline = flag()?,
            "newline_sequence" => {
                // Unquoted YAML leaves the backslashes in.
                self.newline_sequence = match text()?.as_str() {
                    "\n" | "\\n" => "\n",
                    "\r" | "\\r" => "\r",
                    "\r\n" | "\\r\\n" => "\r\n",
                    _ => bail!("newline_sequence must be one of \\n, \\r and \\r\\n"),
                }
            }
            _ => return Err(Error::new(format!("'{name}' is not a template option")).suggest(name, Options::NAMES)),
        }
        Ok(())
    }
}
