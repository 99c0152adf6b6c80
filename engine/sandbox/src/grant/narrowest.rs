//! The narrowest entry of a grant that allows what was denied, with `$name` in the place of the task's values.

use std::path::{Component, Path};

use playbox_manifest::{Needs, Privilege};
use playbox_transport::protocol::{self, Need};
use serde_json::{Map, Value, json};

use super::pattern::{self, Piece, is_in_name, scalars};
use super::{Address, is_file_name, programs_in};

/// How the name of a task's scratch folder begins. It is another in each task.
const SCRATCH_PREFIX: &str = "/playbox-task-";

/// What is known of the task in which something was denied.
pub(crate) struct Circumstances<'a> {
    pub arguments: &'a Map<String, Value>,
    pub home: &'a str,
    /// Whether the code itself has this word. One that it lacks came from the machine, and may be a secret.
    pub is_in_code: &'a dyn Fn(&str) -> bool,
}

/// What a denied call lacked.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Want {
    Path(protocol::Denial),
    /// With its arguments.
    Program(Vec<String>),
    Entry(Entry),
}

/// One item of one of a grant's lists.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Entry {
    pub list: String,
    pub item: String,
}

impl Entry {
    pub fn new(list: &str, item: &str) -> Self {
        Self { list: list.into(), item: item.into() }
    }

    /// Whether it names any program, or a shell without fixing its script.
    pub fn allows_any_command(&self) -> bool {
        let mut words = self.item.split(' ');
        let program = words.next().and_then(|path| path.rsplit('/').next()).unwrap_or_default();
        let is_shell = ["sh", "bash", "dash", "ash", "ksh", "zsh"].contains(&program);
        self.list == "run" && (self.item == "*" || (is_shell && words.all(|word| word.starts_with('-'))))
    }

    /// It is `None` if a grant has no way to say this, as for a path with a `*`.
    pub fn to_needs(&self) -> Option<Needs> {
        serde_json::from_value(json!({ self.list.as_str(): [self.item] })).ok()
    }
}

/// As YAML, to stand between braces.
impl std::fmt::Display for Entry {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { list, item } = self;
        let is_plain = item.chars().all(|character| character.is_alphanumeric() || "/._-*$ ".contains(character));
        // Not `false` or `7`, which are programs too.
        let is_text = serde_yaml::from_str(item).is_ok_and(|read: Value| read.is_string());
        match is_plain && is_text && !item.starts_with(['*', '-', ' ']) && !item.ends_with(' ') {
            true => write!(formatter, "{list}: [{item}]"),
            false => write!(formatter, "{list}: [{}]", Value::from(item.as_str())),
        }
    }
}

impl Circumstances<'_> {
    pub fn narrowest(&self, want: &Want) -> Entry {
        match want {
            Want::Path(denial) => self.for_path(denial),
            Want::Program(words) => Entry::new("run", &self.command(words)),
            Want::Entry(Entry { list, item }) => Entry::new(
                list,
                &match list.as_str() {
                    "connect" => self.address(item),
                    "read" | "write" => self.scope(item),
                    _ => item.clone(),
                },
            ),
        }
    }

    fn for_path(&self, protocol::Denial { path, resolved, need }: &protocol::Denial) -> Entry {
        let privilege = |privilege: Privilege| Entry::new("allow", privilege.name());
        let (list, end) = match need {
            Need::Read => ("read", ""),
            Need::ReadTree => ("read", "/**"),
            Need::Write | Need::Changes => ("write", ""),
            Need::WriteTree => ("write", "/**"),
            Need::OutsideLinks => return privilege(Privilege::OutsideLinks),
            Need::HardLinks => return privilege(Privilege::HardLinks),
            Need::Devices => return privilege(Privilege::Devices),
            Need::Setuid => return privilege(Privilege::Setuid),
        };
        // As it was asked for, it holds on other machines too, and `/proc/self` in other tasks.
        let is_steady = !Path::new(path).components().any(|part| part == Component::ParentDir);
        // But a link inside an argument's tree is not the task's doing, and the lock should show where it leads.
        let is_usable = match self.after_argument(path) {
            Some((_, rest)) => !rest.starts_with('/') || resolved.ends_with(rest.trim_end_matches('/')),
            None => path.starts_with('/'),
        };
        let place = original_of(if is_steady && is_usable { path } else { resolved });
        let place: std::path::PathBuf = Path::new(place).components().collect();
        Entry::new(list, &self.scope(&format!("{}{end}", place.display())).replace("//", "/"))
    }

    fn scope(&self, path: &str) -> String {
        let in_home = path.strip_prefix(self.home).filter(|rest| rest.is_empty() || rest.starts_with('/'));
        let (start, rest) = match (self.after_argument(path), in_home.filter(|_| self.home.len() > 1)) {
            (Some((name, rest)), _) => (format!("${name}"), rest),
            (None, Some(rest)) => ("~".to_owned(), rest),
            // `/etc` is no argument's doing, whatever a task is called.
            (None, None) => {
                let (first, rest) = path.split_at(path.match_indices('/').nth(1).map_or(path.len(), |(at, _)| at));
                (first.replace('$', "$$"), rest)
            }
        };
        start + &pattern::join(&pattern::pieces(rest, self.arguments, is_file_name))
    }

    /// The argument with the longest path that `path` begins with, and what follows that.
    fn after_argument<'a>(&'a self, path: &'a str) -> Option<(&'a str, &'a str)> {
        let follows = |value: String| {
            let expanded = match value.strip_prefix('~') {
                Some(rest) if rest.is_empty() || rest.starts_with('/') => format!("{}{rest}", self.home),
                _ => value,
            };
            let start = Some(expanded.trim_end_matches('/')).filter(|start| !start.is_empty())?;
            let has_ending = |rest: &str| rest.starts_with('.') && start == expanded;
            path.strip_prefix(start).filter(|rest| rest.is_empty() || rest.starts_with('/') || has_ending(rest))
        };
        let named = self.arguments.iter().filter(|(name, _)| name.chars().all(is_in_name));
        let found = named
            .flat_map(|(name, value)| scalars(Some(value)).filter_map(follows).map(move |rest| (name.as_str(), rest)));
        found.min_by_key(|(_, rest)| rest.len())
    }

    fn address(&self, address: &str) -> String {
        let Some((host, port)) = address.rsplit_once(':') else { return address.to_owned() };
        let is_it = |value: String| {
            let named = Address::from_argument(&value).filter(|named| named.port.is_some());
            named.zip(port.parse().ok()).is_some_and(|(named, port)| named.covers(host, port))
        };
        match self
            .arguments
            .iter()
            .find(|(name, value)| name.chars().all(is_in_name) && scalars(Some(value)).any(is_it))
        {
            Some((name, _)) => format!("${name}"),
            None => {
                // A number may be a part of an IP address by chance.
                let is_name = |value: &str| value == host || value.parse::<f64>().is_err();
                let host = pattern::join(&pattern::pieces(host, self.arguments, is_name));
                format!("{host}:{}", pattern::join(&pattern::pieces(port, self.arguments, |value| value == port)))
            }
        }
    }

    /// The program, and its arguments up to the first that is neither an option nor the task's own.
    fn command(&self, words: &[String]) -> String {
        let Some((program, words)) = words.split_first().filter(|(program, _)| !program.contains(SCRATCH_PREFIX))
        else {
            return "*".into();
        };
        // `$name` stands for the program that an argument begins with, so no other item of a list will do.
        let is_it = |value: &Value| programs_in(Some(value)).contains(program);
        let naming = self.arguments.iter().find(|(name, value)| name.chars().all(is_in_name) && is_it(value));
        // An argument may spell the name of the code's own program by chance.
        let naming = naming.filter(|(_, value)| value.as_str() != Some(program) || !(self.is_in_code)(program));
        let is_part = |value: &str| value != program;
        let mut kept = vec![match naming {
            Some((name, _)) => format!("${name}"),
            None => pattern::join(&pattern::pieces(program, self.arguments, is_part)),
        }];
        // The task wrote the whole command line.
        if naming.is_some_and(|(_, value)| value.as_str() != Some(program)) {
            return kept.remove(0);
        }
        for word in words {
            let pieces = pattern::pieces(word, self.arguments, |_| true);
            let is_known = |piece: &Piece| match piece {
                Piece::Literal(text) => {
                    let mut runs = text.split(|character: char| !character.is_alphanumeric());
                    runs.all(|run| run.is_empty() || (self.is_in_code)(run))
                }
                Piece::Argument(_) => true,
            };
            if word.is_empty() || !pieces.iter().all(is_known) {
                break;
            }
            kept.push(pattern::join(&pieces));
            if !word.starts_with('-') && !matches!(pieces[..], [Piece::Argument(_)]) {
                break;
            }
        }
        kept.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ")
    }
}

/// A backup is `ORIGINAL.PID.DATE@TIME~`, and whoever may write the original may write that.
fn original_of(path: &str) -> &str {
    let is_ending = |ending: &str| ending.chars().filter(|it| !it.is_ascii_digit()).eq("..--@::~".chars());
    path.rmatch_indices('.').nth(1).filter(|(at, _)| is_ending(&path[*at..])).map_or(path, |(at, _)| &path[..at])
}

/// A shell would need `$` quoted too, which here is how an argument is written.
fn quoted(word: &str) -> String {
    match word == "*" || word.contains(|character: char| character.is_whitespace() || "'\"\\#".contains(character)) {
        true => format!("'{}'", word.replace('\'', r"'\''")),
        false => word.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn narrowest(want: &Want) -> String {
        let arguments = json!({
            "repo": "/srv/site", "name": "web", "password": "s3cret pass", "port": 3307, "api": "https://api.example/v1",
        });
        let is_in_code = |word: &str| ["C", "c", "config", "password", "echo", "token", "login"].contains(&word);
        let circumstances =
            Circumstances { arguments: arguments.as_object().unwrap(), home: "/home/me", is_in_code: &is_in_code };
        circumstances.narrowest(want).to_string()
    }

    #[test]
    fn a_command_is_fixed_up_to_its_subcommand_and_holds_no_value() {
        let command = |words: &[&str]| narrowest(&Want::Program(words.iter().map(|word| word.to_string()).collect()));
        assert_eq!(command(&["git", "-C", "/srv/site", "config", "web"]), "run: [git -C $repo config]");
        assert_eq!(command(&["db", "--password=s3cret pass", "login"]), r#"run: ["db --password=$password login"]"#);
        assert_eq!(command(&["sh", "-c", "echo web"]), r#"run: ["sh -c 'echo $name'"]"#);
        assert_eq!(command(&["cli", "--token", "hunter", "login"]), "run: [cli --token]");
    }

    #[test]
    fn a_path_and_an_address_are_told_by_their_arguments() {
        let path = |path: &str, need| {
            narrowest(&Want::Path(protocol::Denial { path: path.into(), resolved: "/elsewhere".into(), need }))
        };
        assert_eq!(path("/srv/site.bak", Need::Write), "write: [$repo.bak]");
        assert_eq!(path("/home/me/.rc/", Need::ReadTree), r#"read: ["~/.rc/**"]"#);
        assert_eq!(path("/etc/a.conf.71.2027-01-02@08:10:00~", Need::Write), "write: [/etc/a.conf]");
        assert_eq!(path("/etc/web.d/$name", Need::Read), "read: [/etc/$name.d/$$name]");
        assert_eq!(path("/srv/site/link", Need::Read), "read: [/elsewhere]");
        assert_eq!(path("/srv/site/../x", Need::Read), "read: [/elsewhere]");
        let address = |item| narrowest(&Want::Entry(Entry::new("connect", item)));
        assert_eq!(address("localhost:3307"), r#"connect: ["localhost:$port"]"#);
        assert_eq!(address("api.example:443"), "connect: [$api]");
    }
}
