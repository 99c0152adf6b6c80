//! What Ansible's shell settings say of a machine: the shell that starts things, and where temporary files go.

use serde::{Deserialize, Serialize};

/// What is `None` or empty is left to playbox.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Shell {
    /// `executable`, as words.
    pub words: Vec<String>,
    pub folders: TemporaryFolders,
    /// A Python that may be off the `PATH`, for starting the agent from memory.
    pub python: Option<String>,
}

impl Shell {
    /// The words that give it `text`.
    pub fn running(&self, text: &str) -> Vec<String> {
        let words = if self.words.is_empty() { vec!["/bin/sh".into()] } else { self.words.clone() };
        [words, vec!["-c".into(), text.into()]].concat()
    }

    /// Whether it starts a program just as `/bin/sh` does, having read no profile.
    pub fn is_plain(&self) -> bool {
        match &self.words[..] {
            [] => true,
            [program] => matches!(program.rsplit('/').next(), Some("sh" | "ash" | "bash" | "dash" | "ksh" | "mksh")),
            _ => false,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TemporaryFolders {
    /// `remote_tmp`, which is made if it is missing.
    pub own: Option<Folder>,
    /// `system_tmpdirs`.
    pub system: Vec<Folder>,
}

/// A path that may begin with `~` and hold variables, which only its machine can expand.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Folder(pub String);

enum Part<'a> {
    /// That of this user, or if empty, of the present one.
    Home(&'a str),
    Variable(&'a str),
    Text(&'a str),
}

impl Folder {
    fn parts(&self) -> Vec<Part<'_>> {
        let (mut parts, mut rest) = (Vec::new(), self.0.as_str());
        let is_word = |character: char| character.is_ascii_alphanumeric() || character == '_';
        if let Some(user) = rest.strip_prefix('~').and_then(|rest| rest.split('/').next())
            && user.chars().all(|character| is_word(character) || ".-".contains(character))
        {
            parts.push(Part::Home(user));
            rest = &rest[1 + user.len()..];
        }
        while let Some((text, after)) = rest.split_once('$') {
            let plain = after.split_at(after.find(|character| !is_word(character)).unwrap_or(after.len()));
            let (name, later) = after.strip_prefix('{').and_then(|after| after.split_once('}')).unwrap_or(plain);
            let is_name = name.starts_with(|first: char| !first.is_ascii_digit()) && name.chars().all(is_word);
            parts.extend([Part::Text(text), if is_name { Part::Variable(name) } else { Part::Text("$") }]);
            rest = if is_name { later } else { after };
        }
        parts.push(Part::Text(rest));
        parts
    }

    /// As one word for a POSIX shell, which then expands nothing else in it.
    pub fn word(&self) -> String {
        let spell = |part| match part {
            Part::Home(user) => format!("~{user}"),
            Part::Variable(name) => format!("\"${{{name}}}\""),
            // A quoted slash would keep the `~` before it from being expanded.
            Part::Text(text) => match text.strip_prefix('/') {
                Some(text) => format!("/{}", quote(text)),
                None if text.is_empty() => String::new(),
                None => quote(text),
            },
        };
        self.parts().into_iter().map(spell).collect()
    }

    /// It is `None` if it names a user who has no home.
    pub(crate) fn expand<'a>(
        &self,
        home: impl Fn(&str) -> Option<String>,
        variable: impl Fn(&str) -> Option<&'a str>,
    ) -> Option<String> {
        let expand = |part| match part {
            Part::Home(user) => home(user),
            Part::Variable(name) => Some(variable(name).unwrap_or_default().to_owned()),
            Part::Text(text) => Some(text.to_owned()),
        };
        self.parts().into_iter().map(expand).collect()
    }
}

/// Quotes a word for a shell. It adds no backslash, so it means the same to csh and fish, however often it is done.
pub fn quote(word: &str) -> String {
    format!("'{}'", word.replace('\'', r#"'"'"'"#))
}
