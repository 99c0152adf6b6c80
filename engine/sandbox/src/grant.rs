//! What one task's module may touch: its granted needs, with the task's arguments filled in.

pub(crate) mod named;
mod narrowest;
pub(crate) mod pattern;

use std::path::Path;

use playbox_manifest::{Needs, Privilege, Reach, Scope};
use playbox_transport::protocol::SessionSettings;
use serde_json::Value;

pub(crate) use narrowest::Circumstances;
pub use narrowest::{Entry, Want};

/// Variables that any module may set for a program, to choose its language.
const LOCALE: [&str; 3] = ["LANG", "LANGUAGE", "LC_*"];

pub(crate) struct Grant {
    needs: Needs,
    programs: Allowed<Program>,
    addresses: Allowed<Address>,
}

enum Allowed<T> {
    Any,
    Only(Vec<T>),
}

/// For a program and each of its first arguments that is fixed, what it may be.
struct Program(Vec<Vec<String>>);

/// A host, which may begin with `*.` if `wild`, and a port or any.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Address {
    pub host: String,
    pub port: Option<u16>,
    wild: bool,
}

impl Grant {
    /// `argument` gives the value of a parameter, if it may scope a need.
    pub fn new<'a>(needs: &Needs, argument: impl Fn(&str) -> Option<&'a Value>) -> Self {
        let mut grant =
            Self { needs: Needs::default(), programs: Allowed::Only(Vec::new()), addresses: Allowed::Only(Vec::new()) };
        grant.add(needs, argument);
        grant
    }

    pub fn add<'a>(&mut self, needs: &Needs, argument: impl Fn(&str) -> Option<&'a Value>) {
        self.programs.add(&needs.run, |entry| Program::all_of(entry, &argument));
        self.addresses.add(&needs.connect, |entry| Address::all_of(entry, &argument));
        merge(&mut self.needs, needs);
    }

    pub fn add_addresses(&mut self, addresses: Vec<Address>) {
        if let Allowed::Only(allowed) = &mut self.addresses {
            allowed.extend(addresses);
        }
    }

    /// Those of a session that has its privileges, and no path yet.
    pub fn settings(&self, check: bool) -> SessionSettings {
        SessionSettings {
            outside_links: self.allows(Privilege::OutsideLinks),
            hard_links: self.allows(Privilege::HardLinks),
            devices: self.allows(Privilege::Devices),
            setuid: self.allows(Privilege::Setuid),
            read_only: check,
            ..SessionSettings::default()
        }
    }

    pub fn needs(&self) -> &Needs {
        &self.needs
    }

    pub fn allows(&self, privilege: Privilege) -> bool {
        self.needs.allow.contains(&privilege)
    }

    pub fn allows_any_program(&self) -> bool {
        matches!(self.programs, Allowed::Any)
    }

    /// With any arguments.
    pub fn allows_program(&self, program: &str) -> bool {
        self.allows_command(&[program.to_owned()])
    }

    pub fn allows_command(&self, words: &[String]) -> bool {
        self.programs.any(|Program(fixed)| {
            fixed.len() <= words.len() && fixed.iter().zip(words).all(|(allowed, word)| allowed.contains(word))
        })
    }

    pub fn allows_address(&self, host: &str, port: u16) -> bool {
        self.addresses.any(|allowed| allowed.covers(host, port))
    }

    /// Whether the host is granted on any port.
    pub fn allows_host(&self, host: &str) -> bool {
        self.addresses.any(|allowed| allowed.covers(host, allowed.port.unwrap_or(0)))
    }

    /// Whether a URL or a host is granted, and the entry that would grant it.
    pub fn allows_address_in(&self, text: &str) -> (bool, String) {
        let entry = Address::from_argument(text).map(|Address { host, port, .. }| match port {
            Some(port) => format!("{host}:{port}"),
            None => format!("{host}:*"),
        });
        (self.addresses.any(|allowed| allowed.covers_argument(text)), entry.unwrap_or_else(|| text.to_owned()))
    }

    /// Grants the address of a URL that the engine itself vouches for.
    pub fn add_url(&mut self, url: &str) {
        if let (Allowed::Only(allowed), Some(address)) = (&mut self.addresses, Address::from_argument(url))
            && address.port.is_some()
            && !allowed.contains(&address)
        {
            allowed.push(address);
        }
    }

    pub fn allows_reading_variable(&self, name: &str) -> bool {
        self.needs.env.iter().any(|pattern| name_matches(pattern, name))
    }

    pub fn allows_setting_variable(&self, name: &str, value: &str) -> bool {
        // A locale with a slash is a path to load.
        let locale = LOCALE.iter().any(|pattern| name_matches(pattern, name)) && !value.contains('/');
        locale || self.allows_any_program() || self.needs.set_env.iter().any(|pattern| name_matches(pattern, name))
    }

    pub fn allows_module(&self, name: &str) -> bool {
        self.needs.modules.iter().any(|pattern| name_matches(pattern, name))
    }
}

/// Adds what `needs` lacks of `more`.
pub fn merge(needs: &mut Needs, more: &Needs) {
    let Needs { read, write, controller_write, run, connect, env, set_env, variables, modules, allow } =
        more.beyond(needs);
    needs.read.extend(read);
    needs.write.extend(write);
    needs.controller_write.extend(controller_write);
    needs.run.extend(run);
    needs.connect.extend(connect);
    needs.env.extend(env);
    needs.set_env.extend(set_env);
    needs.variables.extend(variables);
    needs.modules.extend(modules);
    needs.allow.extend(allow);
}

/// The paths that a scope stands for in one task.
pub(crate) fn paths_of<'a>(scope: &Scope, argument: impl Fn(&str) -> Option<&'a Value>) -> Vec<String> {
    if scope.condition.as_ref().is_some_and(|switch| argument(switch) != Some(&Value::Bool(true))) {
        return Vec::new();
    }
    let beside = scope.beside.as_ref().and_then(|parameter| argument(parameter)?.as_str());
    let folder = beside.and_then(|path| Path::new(path).parent()).unwrap_or(Path::new(""));
    let mut endings = pattern::fill(&scope.path, &argument, is_file_name);
    endings.retain(|ending| !ending.split('/').any(|part| matches!(part, "." | "..")));
    let Some(parameter) = &scope.parameter else { return endings };
    let paths = texts(argument(parameter)).filter_map(path_in).map(|path| folder.join(path));
    paths.flat_map(|path| endings.iter().map(move |ending| format!("{}{ending}", path.display()))).collect()
}

/// Inside a path, a value stands for a part of one name, so that it cannot lead out of the folder.
fn is_file_name(value: &str) -> bool {
    !value.contains(['/', '$'])
}

/// The scheme of a URL, and what follows its `://`. A label may come first, as in `sha256:https://`.
/// Space around it, as a folded template leaves, is no part of it.
fn split_url(text: &str) -> Option<(&str, &str)> {
    let (labelled, rest) = text.trim().split_once("://").filter(|(labelled, _)| !labelled.contains('/'))?;
    Some((labelled.rsplit(':').next()?.trim_start(), rest))
}

/// A `file` URL stands for its path, and any other URL for none.
fn path_in(text: &str) -> Option<&str> {
    split_url(text).map_or(Some(text), |(scheme, path)| matches!(scheme, "file" | "unix").then_some(path))
}

impl<T> Allowed<T> {
    fn add(&mut self, reaches: &[Reach], items: impl Fn(&str) -> Vec<T>) {
        match self {
            _ if reaches.contains(&Reach::Any) => *self = Self::Any,
            Self::Any => {}
            Self::Only(allowed) => allowed.extend(reaches.iter().flat_map(|reach| items(&reach.to_string()))),
        }
    }

    fn any(&self, test: impl Fn(&T) -> bool) -> bool {
        match self {
            Self::Any => true,
            Self::Only(allowed) => allowed.iter().any(test),
        }
    }
}

/// The name, if an entry is `$name` and nothing more.
fn lone_argument(entry: &str) -> Option<&str> {
    entry.strip_prefix('$').filter(|name| !name.contains([' ', ':', '/', '.', '$']))
}

impl Program {
    fn all_of<'a>(entry: &str, argument: impl Fn(&str) -> Option<&'a Value>) -> Vec<Self> {
        let condition = entry.rsplit_once(" if $").filter(|(_, name)| name.chars().all(pattern::is_in_name));
        let entry = match condition.map(|(entry, name)| (entry, argument(name))) {
            Some((_, None | Some(Value::Null | Value::Bool(false)))) => return Vec::new(),
            Some((entry, _)) => entry,
            None => entry,
        };
        let word = |(index, word): (usize, &String)| match lone_argument(word).filter(|_| index == 0) {
            Some(name) => programs_in(argument(name)),
            None => pattern::fill(word, &argument, |_| true),
        };
        let words = shlex::split(entry).filter(|words| !words.is_empty());
        let fixed = words.map(|words| Self(words.iter().enumerate().map(word).collect()));
        // A path with a space in it need not be quoted, if no argument follows.
        let whole = entry.starts_with('/').then(|| Self(vec![vec![entry.to_owned()]]));
        fixed.into_iter().chain(whole).collect()
    }
}

impl Address {
    fn all_of<'a>(entry: &str, argument: impl Fn(&str) -> Option<&'a Value>) -> Vec<Self> {
        match lone_argument(entry) {
            Some(name) => texts(argument(name)).filter_map(Self::from_argument).collect(),
            None => {
                let patterns = pattern::fill(entry, argument, |value| !value.contains('*'));
                patterns.iter().filter_map(|text| Self::from_pattern(text)).collect()
            }
        }
    }

    /// Of a URL with any scheme. Only the module knows the usual port of one that is not HTTP's.
    fn from_any_url(text: &str) -> Option<Self> {
        let authority = split_url(text)?.1.split(['/', '?', '#']).next()?.rsplit('@').next()?;
        Self::from_argument(text).or_else(|| Self::from_argument(authority)).filter(|address| !address.host.is_empty())
    }

    /// Where a request for `url` connects. The agent reads URLs with the same parser.
    pub fn from_url(url: &str) -> Option<(String, u16)> {
        let uri: http::Uri = url.parse().ok()?;
        let default = match uri.scheme_str()?.to_ascii_lowercase().as_str() {
            "http" => Some(80),
            "https" => Some(443),
            _ => None,
        };
        Some((bare(uri.host()?), uri.port_u16().or(default)?))
    }

    fn from_argument(text: &str) -> Option<Self> {
        let Some((scheme, rest)) = split_url(text) else {
            let with_port = text.rsplit_once(':').filter(|(host, _)| !host.contains(':') || host.ends_with(']'));
            return Some(match with_port {
                Some((host, port)) => Self { host: bare(host), port: Some(port.parse().ok()?), wild: false },
                None => Self { host: bare(text), port: None, wild: false },
            });
        };
        // The rest of the URL may hold spaces and the like, which the module has yet to encode.
        let authority = rest.split(['/', '?', '#']).next()?;
        let (host, port) = Self::from_url(&format!("{scheme}://{}", authority.rsplit('@').next()?))?;
        Some(Self { host, port: Some(port), wild: false })
    }

    /// Whether it covers all that an argument with this value would grant.
    pub fn covers_argument(&self, text: &str) -> bool {
        Self::from_argument(text).is_some_and(|other| self.covers(&other.host, other.port.unwrap_or(0)))
    }

    fn from_pattern(text: &str) -> Option<Self> {
        let (host, port) = text.rsplit_once(':')?;
        let port = if port == "*" { None } else { Some(port.parse().ok()?) };
        Some(Self { host: bare(host), port, wild: true })
    }

    fn covers(&self, host: &str, port: u16) -> bool {
        let host = bare(host);
        let named = match self.host.strip_prefix('*') {
            Some(suffix) if self.wild && (suffix.is_empty() || suffix.starts_with('.')) => host.ends_with(suffix),
            _ => host == self.host,
        };
        named && self.port.is_none_or(|allowed| allowed == port)
    }
}

fn bare(host: &str) -> String {
    host.trim_start_matches('[').trim_end_matches(']').to_ascii_lowercase()
}

pub(crate) fn name_matches(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |prefix| name.starts_with(prefix))
}

fn texts(value: Option<&Value>) -> impl Iterator<Item = &str> {
    let values = value.map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    values.into_iter().flatten().filter_map(Value::as_str).filter(|text| !text.is_empty())
}

/// The program that an argument names whole, or that begins its command line.
fn programs_in(value: Option<&Value>) -> Vec<String> {
    let Some(text) = texts(value).next() else { return Vec::new() };
    shlex::Shlex::new(text).next().into_iter().chain([text.to_owned()]).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn grant(needs: &str, arguments: &Value) -> Grant {
        Grant::new(&serde_yaml::from_str(needs).unwrap(), |name| arguments.get(name))
    }

    #[test]
    fn a_scope_can_depend_on_other_arguments() {
        let arguments = json!({"path": "/srv/current", "src": "releases/1", "follow": true, "recurse": false});
        let paths = |text: &str| {
            let scope = Scope::try_from(text.to_owned()).unwrap();
            assert_eq!(scope.to_string(), text);
            paths_of(&scope, |name| arguments.get(name))
        };
        assert_eq!(paths("$src beside $path"), ["/srv/releases/1"]);
        assert_eq!(paths("$path.gz"), ["/srv/current.gz"]);
        assert_eq!(paths("/** if $follow"), ["/"]);
        assert!(paths("/** if $recurse").is_empty() && paths("/** if $unset").is_empty());
    }

    #[test]
    fn an_address_from_a_url_is_its_host_and_port_alone() {
        let grant = grant("connect: [$url]", &json!({"url": "https://user:p@ss@Files.example/a b"}));
        assert!(grant.allows_address("files.example", 443));
        assert!(!grant.allows_address("files.example", 80));
        assert!(!grant.allows_address("user", 443));
        assert_eq!(Address::from_url("https://files.example@other.example/"), Some(("other.example".into(), 443)));
    }

    #[test]
    fn a_url_grants_an_address_or_a_file_but_never_both() {
        let arguments = json!({"sums": ["sha256:https://files.example/sums", "sha256:file:///srv/sums"]});
        let scope = Scope::try_from("$sums".to_owned()).unwrap();
        assert_eq!(paths_of(&scope, |name| arguments.get(name)), ["/srv/sums"]);
        assert!(grant("connect: [$sums]", &arguments).allows_address("files.example", 443));
    }

    #[test]
    fn only_a_manifest_can_write_a_wildcard() {
        let grant = grant("connect: ['*.store.example:443', $host]", &json!({"host": "*.example"}));
        assert!(grant.allows_address("eu.store.example", 443));
        assert!(!grant.allows_address("evilstore.example", 443));
        assert!(!grant.allows_address("eu.store.example", 22));
    }

    #[test]
    fn a_grant_can_fix_a_programs_first_arguments() {
        let grant = grant("run: [git -C $repo config, /opt/my app/run]", &json!({"repo": "/srv/a b"}));
        let allows = |words: &[&str]| grant.allows_command(&Vec::from_iter(words.iter().map(|word| word.to_string())));
        assert!(allows(&["git", "-C", "/srv/a b", "config", "--list"]) && allows(&["/opt/my app/run", "now"]));
        assert!(!allows(&["git", "-C", "/srv/a b", "push"]) && !allows(&["git", "-C", "/srv", "config"]));
        assert!(!allows(&["git", "-C"]) && !grant.allows_program("git"));
    }

    #[test]
    fn a_program_can_depend_on_an_argument() {
        let grant = grant("run: [gzip if $target, xz if $unset]", &json!({"target": "/srv/dump.gz"}));
        assert!(grant.allows_program("gzip") && !grant.allows_program("xz"));
    }

    #[test]
    fn a_command_line_grants_its_first_word() {
        let grant = grant("run: [$validate, getent]", &json!({"validate": "/usr/sbin/visudo -cf %s"}));
        assert!(grant.allows_program("/usr/sbin/visudo") && grant.allows_program("getent"));
        assert!(!grant.allows_program("-cf") && !grant.allows_program("/tmp/getent"));
        assert!(grant.allows_setting_variable("LC_ALL", "C"));
        assert!(
            !grant.allows_setting_variable("LC_ALL", "/tmp/locale") && !grant.allows_setting_variable("PATH", "bin")
        );
    }
}
