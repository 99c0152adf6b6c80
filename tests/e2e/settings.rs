//! Every setting and connection variable that playbox accepts either has its effect shown or is refused by name.
//!
//! The names are read from the engine's source, so a new one fails here until `tests/settings` has an entry for it.

use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;
use std::time::Duration;

use playbox_tests::{Project, Response, Run, Server, playbox, repository};

/// Stands in for every program that reaches a machine or a user. It logs its arguments and any password, and fails.
const STAND_IN: &str = r#"#!/bin/sh
name=$(basename "$0")
echo "$LOCAL$name $*" | cut -c -600 >>"$CALLS"
case $name in
  ssh) [ -z "$SSH_ASKPASS" ] || echo "answer $("$SSH_ASKPASS" "${QUESTION:-Password:}")" >>"$CALLS" ;;
  sudo | su | doas) [ -z "$ASKS" ] || { printf Password: >&2 && read -r word && echo "answer $word" >>"$CALLS"; } ;;
esac
sleep "${SLOW:-0}"
echo "gave up" >&2
exit 255
"#;

/// One paragraph of a file in `tests/settings`, whose heading describes the format.
struct Entry {
    names: Vec<String>,
    value: String,
    fields: Vec<(String, String)>,
}

/// How a value is given to playbox.
enum Spelling<'a> {
    Key(&'a str),
    Environment(&'a str),
    Variable(&'a str),
}

fn read(path: &str) -> String {
    std::fs::read_to_string(repository().join(path)).unwrap()
}

fn entries(file: &str) -> Vec<Entry> {
    let entry = |paragraph: &str| {
        let mut lines = paragraph.lines().filter(|line| !line.starts_with('#'));
        let (names, value) = lines.next()?.split_once(" = ").expect("NAMES = VALUE");
        let field = |line: &str| line.split_once(": ").map(|(name, text)| (name.into(), text.replace("\\n", "\n")));
        let fields = lines.map(|line| field(line).expect("FIELD: TEXT")).collect();
        Some(Entry { names: names.split(' ').map(Into::into).collect(), value: value.into(), fields })
    };
    read(&format!("tests/settings/{file}")).split("\n\n").filter_map(entry).collect()
}

impl Entry {
    fn field(&self, name: &str) -> Option<&str> {
        self.fields.iter().find(|(known, _)| known == name).map(|(_, text)| text.as_str())
    }

    /// All that the entry's commands print, and the stand-ins and the server log.
    fn observe(&self, given: Option<(&Spelling, &str)>) -> String {
        let server = Server::start(|request| {
            std::thread::sleep(Duration::from_secs(if request.target.contains("slow") { 3 } else { 0 }));
            Response::new(404, "")
        });
        let mut project = self.project(&server.url());
        project = match given.map(|(spelling, value)| (spelling, value.replace("$SERVER", &server.url()))) {
            Some((Spelling::Key(key), value)) => {
                let (section, key) = key.split_once('.').unwrap();
                project.file("ansible.cfg", format!("[{section}]\n{key} = {value}\n"))
            }
            Some((Spelling::Environment(name), value)) => project.env(name, &value),
            Some((Spelling::Variable(name), value)) => project.file("given.yml", format!("{name}: {value}")),
            None => project,
        };
        let text = self.field("run").unwrap_or("playbox run site.yml $GIVEN");
        let run = Run::of(&mut project.program("sh", ["-c", &format!("exec 2>&1\n{text}\necho exit $?; cat calls")]));
        let requests = server.requests().into_iter().map(|request| {
            format!("asked for {} as {}\n", request.target, request.header("authorization").unwrap_or("nobody"))
        });
        (run.stdout + &requests.collect::<String>()).replace(project.root().to_str().unwrap(), "$PROJECT")
    }

    fn project(&self, server: &str) -> Project {
        let tasks = self.field("tasks").unwrap_or("debug: ");
        let mut project = Project::new()
            .file("site.yml", format!("- {{hosts: localhost, gather_facts: false, tasks: [{tasks}]}}"))
            .file("pair", "[web]\none\ntwo\n[web:vars]\nansible_connection=local\n")
            .file("given.yml", "{}")
            .file("calls", "")
            .script("bin/ssh", STAND_IN);
        let link = |target: &std::path::Path, name: &str| std::os::unix::fs::symlink(target, project.path(name));
        for name in ["sudo", "su", "doas", "docker", "podman", "kubectl", "other"] {
            link("ssh".as_ref(), &format!("bin/{name}")).unwrap();
        }
        link(playbox(), "bin/playbox").unwrap();
        for (path, content) in self.fields.iter().filter_map(|(name, text)| Some((name.strip_prefix("file ")?, text))) {
            project =
                if content.starts_with("#!") { project.script(path, content) } else { project.file(path, content) };
        }
        let ansible = if self.field("run").is_some_and(|text| text.contains("--allow-python")) {
            &**crate::python::ANSIBLE
        } else {
            ""
        };
        let path = format!("{}:/usr/bin:/bin:{ansible}", project.path("bin").display());
        let calls = project.path("calls").display().to_string();
        (project.env("PATH", &path).env("CALLS", &calls).env("SERVER", server))
            .env("GIVEN", "-e @given.yml")
            .env("FAR", "playbox adhoc -i far.invalid, all -m ping -e @given.yml")
            .env("NEAR", "playbox adhoc localhost -m ping -e @given.yml")
    }

    /// What is wrong with it, if anything.
    fn judge(&self, spellings: &[Spelling]) -> Vec<String> {
        let without = self.observe(self.field("otherwise").map(|value| (&spellings[0], value)));
        let holds = |seen: &str| match (self.field("shows"), self.field("hides"), self.field("idle")) {
            (Some(text), None, None) => seen.contains(text),
            (None, Some(text), None) => !seen.contains(text),
            (None, None, Some(_)) => seen == without,
            _ => panic!("{:?} needs one of shows, hides and idle", self.names),
        };
        let needless =
            (self.field("idle").is_none() && holds(&without)).then(|| format!("holds without it:\n{without}"));
        let faults = spellings.iter().filter_map(|spelling| {
            let seen = self.observe(Some((spelling, &self.value)));
            let (Spelling::Key(name) | Spelling::Environment(name) | Spelling::Variable(name)) = spelling;
            (!holds(&seen)).then(|| format!("does not hold as {name}:\n{seen}"))
        });
        needless.into_iter().chain(faults).map(|fault| format!("=== {} {fault}", self.names[0])).collect()
    }
}

/// Some entries mostly wait, so several go at once.
fn assert_all_hold(cases: Vec<(&Entry, Vec<Spelling>)>) {
    let only = std::env::var("CASE").unwrap_or_default();
    let cases = cases.into_iter().filter(|(entry, _)| entry.names.iter().any(|name| name.contains(&only)));
    let cases = Mutex::new(cases);
    let next = || cases.lock().unwrap().next();
    let work = || std::iter::from_fn(next).flat_map(|(entry, spellings)| entry.judge(&spellings)).collect::<String>();
    let faults: String =
        std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(work)).map(|thread| thread.join().unwrap()).concat());
    assert!(faults.is_empty(), "{faults}");
}

fn literals(source: &str) -> Vec<&str> {
    source.split('"').skip(1).step_by(2).collect()
}

/// Each row of the table that follows `start`, as its string literals.
fn rows<'a>(source: &'a str, start: &str, end: &str, separator: &str) -> Vec<Vec<&'a str>> {
    let table = source.split_once(start).and_then(|(_, rest)| rest.split_once(end)).expect("the table").0;
    table.split(separator).map(literals).filter(|row| row.len() >= 3).collect()
}

fn spellings<'a>(keys: &'a str, variables: &'a str) -> Vec<Spelling<'a>> {
    keys.split_whitespace().map(Spelling::Key).chain(variables.split_whitespace().map(Spelling::Environment)).collect()
}

const SETTINGS: &str = "engine/project/src/config/settings.rs";
const TABLE: &str = "engine/project/src/config/table.rs";

#[test]
fn each_honoured_setting_takes_effect_in_each_spelling() {
    let (source, entries) = (read(SETTINGS), entries("settings.txt"));
    let named: HashMap<&str, &Entry> =
        entries.iter().flat_map(|entry| entry.names.iter().map(move |name| (name.as_str(), entry))).collect();
    let rows = rows(&source, "\nsettings! {", "\n}", ";\n");
    let rows: Vec<_> = rows.iter().filter_map(|row| row.last_chunk::<3>()).collect();
    assert!(rows.len() >= entries.len(), "the table was not read whole");
    let missing: Vec<_> = rows.iter().map(|[name, ..]| name).filter(|name| !named.contains_key(*name)).collect();
    assert!(missing.is_empty(), "tests/settings/settings.txt does not show the effect of {missing:?}");
    assert_all_hold(rows.iter().map(|[name, keys, variables]| (named[name], spellings(keys, variables))).collect());
}

#[test]
fn each_other_setting_that_could_matter_is_refused_or_warned_of_by_name() {
    let source = read(TABLE);
    for (table, code) in [("const UNSUPPORTED", 5), ("const DISPLAY", 0)] {
        for row in rows(&source, table, "\n];", "),\n") {
            let [name, keys, variables, harmless] = row[..] else { panic!("{row:?}") };
            let value = if harmless == "false" { "true" } else { "other" };
            for spelling in spellings(keys, variables) {
                let project = Project::new().file("site.yml", "- {hosts: localhost, gather_facts: false}");
                let (project, shown) = match spelling {
                    Spelling::Key(key) => {
                        let (section, key) = key.split_once('.').unwrap();
                        (project.file("ansible.cfg", format!("[{section}]\n{key} = {value}")), key)
                    }
                    Spelling::Environment(name) | Spelling::Variable(name) => (project.env(name, value), name),
                };
                let run = match name {
                    "GALAXY_GPG_KEYRING" => project.playbox("install -t collection ./none"),
                    _ => project.playbox("run site.yml").exits(code),
                };
                run.shows(&format!("`{shown}`"));
            }
        }
    }
}

#[test]
fn each_connection_variable_takes_effect_or_is_refused_or_cannot_matter() {
    let entries = entries("variables.txt");
    let sources = ["connection/mod", "connection/container"].map(|name| read(&format!("engine/runner/src/{name}.rs")));
    let words = sources.iter().flat_map(|source| literals(source)).flat_map(|text| text.split(' '));
    let is_name = |word: &&str| {
        ["ansible_", "K8S_AUTH_"].iter().any(|start| word.strip_prefix(start).is_some_and(|rest| !rest.is_empty()))
            && word.chars().all(|character| character.is_ascii_alphanumeric() || character == '_')
    };
    let documented = read("tests/settings/documented.txt");
    let shown: BTreeSet<_> = entries.iter().flat_map(|entry| &entry.names).map(String::as_str).collect();
    let missing: BTreeSet<_> =
        words.chain(documented.lines()).filter(is_name).filter(|name| !shown.contains(name)).collect();
    assert!(missing.is_empty(), "tests/settings/variables.txt has no entry for {missing:?}");
    let spelling =
        |name| if str::starts_with(name, "ansible_") { Spelling::Variable(name) } else { Spelling::Environment(name) };
    assert_all_hold(
        entries.iter().map(|entry| (entry, entry.names.iter().map(String::as_str).map(spelling).collect())).collect(),
    );
}

#[test]
fn each_setting_that_ansible_documents_has_a_treatment() {
    let (sources, documented) = (read(SETTINGS) + &read(TABLE), read("tests/settings/documented.txt"));
    let known: BTreeSet<_> = sources.split(['"', ' ']).collect();
    let is_setting = |name: &&str| !["#", "ansible_", "K8S_AUTH_"].iter().any(|start| name.starts_with(start));
    let missing: Vec<_> = documented.lines().filter(is_setting).filter(|name| !known.contains(name)).collect();
    assert!(missing.is_empty(), "{missing:?} would be ignored without a word");
}
