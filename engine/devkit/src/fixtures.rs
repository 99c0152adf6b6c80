//! Reads a module's test cases, and turns each into a play whose tasks fail if the module misbehaves.

use std::path::Path;

use playbox_value::yaml::Node;
use playbox_value::{Error, Map, Result, Span, Value};

const KEYS: [&str; 10] = ["name", "system", "given", "setup", "task", "changed", "fails", "files", "assert", "verify"];

pub struct Case<'a> {
    pub name: &'a str,
    /// It changes more than its scratch folder, so it runs only on a host that the user names.
    pub is_for_system: bool,
    node: &'a Node,
}

/// What the runs after the check should report.
#[derive(Clone, Copy, PartialEq)]
enum Changes {
    Once,
    Never,
    Always,
}

fn wrong(node: &Node, message: impl Into<String>) -> Error {
    Error::syntax(message).at(&node.span)
}

/// A template that playbox itself wrote.
fn template(text: &str) -> Value {
    Value::trusted(text, Span::whole("<module test>", text))
}

fn task<const COUNT: usize>(name: &str, module: &str, arguments: [(&str, Value); COUNT]) -> Map {
    Map::from([("name", Value::from(name)), (module, Map::from(arguments).into())])
}

fn with(mut task: Map, key: &str, value: impl Into<Value>) -> Map {
    task.insert(key, value);
    task
}

fn expect(name: &str, condition: &str, complaint: &str) -> Map {
    task(name, "assert", [("that", template(condition)), ("fail_msg", template(complaint))])
}

pub fn cases(file: &Node) -> Result<Vec<Case<'_>>> {
    file.as_list()
        .ok_or_else(|| wrong(file, "a file of tests must be a list of cases"))?
        .iter()
        .map(Case::read)
        .collect()
}

impl<'a> Case<'a> {
    fn read(node: &'a Node) -> Result<Self> {
        for (key, _) in node.as_map().unwrap_or_default() {
            let name = key.as_str().unwrap_or_default();
            if !KEYS.contains(&name) {
                return Err(wrong(key, format!("a case has no key `{name}`")).suggest(name, KEYS));
            }
        }
        let name = node.get("name").and_then(Node::as_str).ok_or_else(|| wrong(node, "a case needs a `name`"))?;
        if node.get("task").or(node.get("assert")).is_none() {
            return Err(wrong(node, "a case needs a `task`, or for filters and tests, `assert`"));
        }
        Ok(Self { name, is_for_system: node.get("system").is_some_and(|flag| flag.to_value().is_truthy()), node })
    }

    /// A failure is rescued, so that the host goes on to the next case.
    pub fn play(&self, title: &str, is_local: bool) -> Result<Node> {
        let mut steps = self.given()?;
        steps.extend(self.tasks("setup")?);
        steps.extend(self.runs()?);
        steps.extend(self.expected_files()?);
        steps.extend(self.node.get("assert").map(|that| task("assert", "assert", [("that", that.to_value())])));
        steps.extend(self.tasks("verify")?);
        let removal = task("clean up", "file", [("path", template("{{ scratch }}")), ("state", "absent".into())]);
        let block = Map::from([
            ("block", Value::from_iter(steps)),
            ("rescue", Value::from_iter([task("go on", "debug", [])])),
            ("always", Value::from_iter([removal])),
        ]);
        let scratch = with(task("scratch", "tempfile", [("state", "directory".into())]), "register", "scratch_folder");
        let mut play = Map::from([
            ("name", Value::from(title)),
            ("hosts", "all".into()),
            ("gather_facts", false.into()),
            ("vars", Map::from([("scratch", template("{{ scratch_folder.path }}"))]).into()),
            ("tasks", Value::from_iter([scratch, block])),
        ]);
        play.extend(is_local.then_some(("connection", "local")));
        Ok(Node::from_value(&play.into(), &self.node.span))
    }

    fn tasks(&self, key: &str) -> Result<Vec<Map>> {
        let Some(node) = self.node.get(key) else { return Ok(Vec::new()) };
        let tasks = node.as_list().and_then(|tasks| tasks.iter().map(|task| task.to_value().to_map()).collect());
        tasks.ok_or_else(|| wrong(node, format!("`{key}` must be a list of tasks")))
    }

    /// Each file's path below the scratch folder, and its content.
    fn files(&self, key: &str) -> Result<Vec<(&str, &Node)>> {
        let Some(node) = self.node.get(key) else { return Ok(Vec::new()) };
        let is_inside = |name: &&str| !name.starts_with('/') && !name.split('/').any(|part| part == "..");
        let entry = |(name, content): &'a (Node, Node)| {
            Some((
                name.as_str().filter(is_inside)?,
                Some(content).filter(|content| content.is_null() || content.as_scalar().is_some())?,
            ))
        };
        let files = node.as_map().and_then(|entries| entries.iter().map(entry).collect());
        files.ok_or_else(|| wrong(node, format!("`{key}` must map paths inside the scratch folder to text")))
    }

    fn given(&self) -> Result<Vec<Map>> {
        let mut steps = Vec::new();
        for (name, content) in self.files("given")? {
            let folder = if name.ends_with('/') { Some(Path::new(name)) } else { Path::new(name).parent() };
            if let Some(folder) = folder.and_then(Path::to_str).filter(|folder| !folder.is_empty()) {
                steps.push(about(
                    folder,
                    task("given", "file", [("path", in_scratch()), ("state", "directory".into())]),
                ));
            }
            if !name.ends_with('/') {
                steps.push(about(
                    name,
                    task("given", "copy", [("dest", in_scratch()), ("content", content.to_value())]),
                ));
            }
        }
        Ok(steps)
    }

    fn expected_files(&self) -> Result<Vec<Map>> {
        let mut steps = Vec::new();
        for (name, content) in self.files("files")? {
            let (module, key) = if content.is_null() { ("stat", "path") } else { ("slurp", "src") };
            steps.push(about(name, with(task("files", module, [(key, in_scratch())]), "register", "case_found")));
            let check = match content.is_null() {
                true => expect("files", "not case_found.stat.exists", "{{ case_file }} should not exist"),
                false => expect(
                    "files",
                    "case_found.content | b64decode == case_text",
                    "{{ case_file }} holds {{ case_found.content | b64decode | to_json }}, not {{ case_text | to_json }}",
                ),
            };
            steps.push(with(
                check,
                "vars",
                Map::from([("case_file", Value::from(name)), ("case_text", content.to_value())]),
            ));
        }
        Ok(steps)
    }

    fn changes(&self) -> Result<Changes> {
        let Some(node) = self.node.get("changed") else { return Ok(Changes::Once) };
        match (node.as_str(), node.to_value().to_boolean()) {
            (Some("always"), _) => Ok(Changes::Always),
            (_, Some(true)) => Ok(Changes::Once),
            (_, Some(false)) => Ok(Changes::Never),
            _ => Err(wrong(node, "`changed` must be true, false or always")),
        }
    }

    fn runs(&self) -> Result<Vec<Map>> {
        let Some(node) = self.node.get("task") else { return Ok(Vec::new()) };
        let written = node.to_value().to_map().ok_or_else(|| wrong(node, "`task` must be one task"))?;
        let run = |name: &str, register: &str| {
            with(with(with(written.clone(), "name", name), "register", register), "diff", true)
        };
        let (check, apply) = (with(run("check", "check"), "check_mode", true), run("apply", "result"));
        if let Some(message) = self.node.get("fails") {
            let failed = expect(
                "apply",
                "result is failed and case_text in result.msg",
                "it should fail with '{{ case_text }}', but gave {{ result | to_json }}",
            );
            let failed = with(failed, "vars", Map::from([("case_text", message.to_value())]));
            return Ok(vec![with(check, "ignore_errors", true), with(apply, "ignore_errors", true), failed]);
        }
        let changes = self.changes()?;
        let predicted = expect(
            "check",
            "check is skipped or (check is changed) == (result is changed)",
            "it predicted changed={{ check is changed }}, and the real run reported changed={{ result is changed }}",
        );
        let first = match changes {
            Changes::Never => {
                expect("apply", "result is not changed", "it reported a change, and the case expects none")
            }
            _ => {
                expect("apply", "result is changed", "it reported no change; if that is right, write `changed: false`")
            }
        };
        let second = match changes {
            Changes::Always => {
                expect("apply again", "again is changed", "it reported no change, and the case expects one")
            }
            _ => expect("apply again", "again is not changed", "it is not idempotent: it reported a change again"),
        };
        Ok(vec![check, apply, predicted, first, run("apply again", "again"), second])
    }
}

/// A file's name is data, so it reaches the task as a variable.
fn about(name: &str, task: Map) -> Map {
    with(task, "vars", Map::from([("case_file", name)]))
}

fn in_scratch() -> Value {
    template("{{ scratch }}/{{ case_file }}")
}
