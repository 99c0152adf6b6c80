//! Makes a project from a seed, with plays, roles and files of tasks, and plants things from `faults.txt` in it.

use std::collections::BTreeMap;

use fastrand::Rng;

const ROLES: usize = 4;
/// The kind of step that is `meta: flush_handlers`.
const FLUSH: usize = 9;

/// `windows` is in no play. Tasks only delegate to it.
const INVENTORY: &str = "[web]\nh1\nh2\n[db]\nh3\n[other]\nwindows ansible_connection=winrm\n";
const VARIABLES: &str = "{word: text, yes_please: true, omitted: '{{ other | default(omit) }}'}";

#[derive(Clone, Copy)]
pub struct Planted {
    pub kind: &'static str,
    pub phrase: &'static str,
    written: &'static str,
}

pub fn catalogue() -> Vec<Planted> {
    let lines = include_str!("faults.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let read = |line: &'static str| {
        let mut fields = line.splitn(3, '|').map(str::trim);
        Some(Planted { kind: fields.next()?, phrase: fields.next()?, written: fields.next()? })
    };
    lines.map(|line| read(line).expect("three fields")).collect()
}

pub struct Generated {
    pub files: BTreeMap<String, String>,
    /// For `check`, `plan` and `run` alike.
    pub flags: String,
    pub planted: Option<Planted>,
    /// Nothing in it depends on a condition, a result or a host, so all of its course can be known ahead.
    pub is_plain: bool,
    /// The names of the tasks that do nothing, whose place a fault may take.
    pub places: Vec<String>,
}

impl Generated {
    pub fn plant(&mut self, planted: Planted, place: &str) {
        let Planted { kind, written, .. } = *self.planted.insert(planted);
        if kind == "play" {
            let playbook = self.files.get_mut("site.yml").expect("it has been made");
            let at = playbook.rfind("connection: local").expect("every play has it");
            return playbook.insert_str(at, &format!("{written}, "));
        }
        let start = format!("{{name: {place}, debug: {{}}");
        // The task's own keywords give way to those of what is planted.
        let clashes = ["when:", "loop", "run_once", "with_", "include_", "import_", "meta:", "failed_when"]
            .iter()
            .any(|key| written.contains(key));
        for content in self.files.values_mut() {
            let Some(at) = content.find(&start) else { continue };
            let rest = content[at + start.len()..].lines().next().unwrap_or_default().trim_end_matches(',');
            let task = format!("{{name: {place}, {written}{}", if clashes { "}" } else { rest });
            content.replace_range(at..at + start.len() + rest.len(), &task);
        }
    }
}

struct Generator {
    random: Rng,
    made: Generated,
    names: usize,
}

/// Where a list of steps is.
#[derive(Clone, Copy)]
struct Place {
    depth: usize,
    /// A role uses only those after it, so that there is no circle.
    role: Option<usize>,
    /// In a handler's file, where there are only tasks that do nothing.
    is_leaf: bool,
    /// In a looped include, where there are only tasks and flushes.
    in_loop: bool,
}

pub fn generate(seed: u64) -> Generated {
    let mut random = Rng::with_seed(seed);
    let (files, flags, planted, places) = Default::default();
    let made = Generated { files, flags, planted, is_plain: random.bool(), places };
    let mut generator = Generator { random, made, names: 0 };
    (0..ROLES).for_each(|role| generator.role(role));
    generator.playbook();
    generator.flags();
    for (name, content) in [
        ("inventory.ini", INVENTORY),
        ("group_vars/all.yml", VARIABLES),
        (
            "roles/strict/meta/argument_specs.yml",
            "argument_specs: {main: {options: {width: {type: int, required: true}}}}",
        ),
        ("broken.j2", "{% if word %}"),
        ("malformed.yml", "- {debug: , wen: 1}"),
        ("filter_plugins/own.py", "class FilterModule:\n    def filters(self):\n        return {'shout': str.upper}\n"),
    ] {
        generator.made.files.insert(name.into(), content.into());
    }
    generator.made
}

fn list(entries: &[String]) -> String {
    format!("[\n{}\n]", entries.join(",\n"))
}

impl Generator {
    fn one_in(&mut self, count: usize) -> bool {
        self.random.usize(..count) == 0
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.random.usize(..choices.len())]
    }

    /// One of the choices once in `count` times, as further entries of a map.
    fn maybe(&mut self, count: usize, choices: &[&'static str]) -> String {
        if self.one_in(count) { format!(", {}", self.pick(choices)) } else { String::new() }
    }

    /// The same, for what makes a course uncertain.
    fn unless_plain(&mut self, count: usize, choices: &[&'static str]) -> String {
        if self.made.is_plain { String::new() } else { self.maybe(count, choices) }
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("step{}", self.names)
    }

    /// What tasks, blocks, roles and includes all take.
    fn keywords(&mut self) -> String {
        let conditions = ["when: false", "when: yes_please", "when: inventory_hostname == 'h1'"];
        self.maybe(4, &["tags: a", "tags: b", "tags: [a, b]", "tags: always", "tags: [never, b]"])
            + &self.unless_plain(6, &conditions)
            + &self.unless_plain(14, &["ignore_errors: true"])
    }

    fn role(&mut self, role: usize) {
        let place = Place { depth: 1, role: Some(role), is_leaf: false, in_loop: false };
        let dependencies: Vec<_> = (0..self.random.usize(..3)).filter_map(|_| self.mention(place)).collect();
        let meta = format!("{{dependencies: {}{}}}", list(&dependencies), self.maybe(5, &["allow_duplicates: true"]));
        let handlers = [self.handler(&format!("own{role}"), place), self.handler("shared", place)];
        let handlers = list(&handlers[..self.random.usize(1..=2)]);
        for (part, content) in [("meta", meta), ("handlers", handlers), ("tasks", self.steps(place))] {
            self.made.files.insert(format!("roles/role{role}/{part}/main.yml"), content);
        }
    }

    fn other_role(&mut self, place: Place) -> Option<usize> {
        let first = place.role.map_or(0, |role| role + 1);
        (first < ROLES).then(|| self.random.usize(first..ROLES))
    }

    /// An entry of `roles` or `dependencies`.
    fn mention(&mut self, place: Place) -> Option<String> {
        let role = self.other_role(place)?;
        Some(format!("{{role: role{role}{}{}}}", self.keywords(), self.maybe(6, &["size: 1", "vars: {size: 2}"])))
    }

    fn handler(&mut self, name: &str, place: Place) -> String {
        let action = match self.random.usize(..8) {
            0 => format!("include_tasks: {}", self.file(Place { is_leaf: true, ..place })),
            1 => "debug: {}, changed_when: true, notify: last".into(),
            2 if !self.made.is_plain && self.one_in(3) => "meta: end_host".into(),
            _ => "debug: {}".into(),
        };
        format!("{{name: {name}, {action}{}}}", self.maybe(3, &["listen: topic"]))
    }

    fn file(&mut self, place: Place) -> String {
        let name = format!("{}.yml", self.name());
        let folder = place.role.map(|role| format!("roles/role{role}/tasks/")).unwrap_or_default();
        let steps = self.steps(Place { depth: place.depth + 1, ..place });
        self.made.files.insert(folder + &name, steps);
        name
    }

    fn steps(&mut self, place: Place) -> String {
        let steps: Vec<String> = (0..self.random.usize(1..=3)).map(|_| self.step(place)).collect();
        list(&steps)
    }

    fn step(&mut self, place: Place) -> String {
        let (name, inner) = (self.name(), Place { depth: place.depth + 1, ..place });
        let kind = match place {
            Place { in_loop: true, .. } if self.one_in(3) => FLUSH,
            _ if place.is_leaf || place.in_loop || place.depth > 2 => usize::MAX,
            _ => self.random.usize(..16),
        };
        let body = match (kind, self.other_role(place)) {
            (0 | 1, _) => self.block(inner),
            (2, _) => format!("import_tasks: {}", self.file(place)),
            (3, _) => {
                let file = self.file(place);
                let again = format!("{{name: {}, include_tasks: {file}}},\n", self.name());
                let lenient = self.unless_plain(4, &["apply: {ignore_errors: true}", "apply: {when: false}"]);
                let apply = if lenient.is_empty() { self.maybe(3, &["apply: {tags: a}"]) } else { lenient };
                let include = format!("{{name: {name}, include_tasks: {{file: {file}{apply}}}{}}}", self.keywords());
                return if self.one_in(3) { again + &include } else { include };
            }
            (4, _) if !self.made.is_plain => {
                let items = self.pick(&["[]", "[1]", "[1, 2]"]);
                format!("include_tasks: {}, loop: {items}", self.file(Place { in_loop: true, ..place }))
            }
            (5..=8, Some(role)) => {
                let action = self.pick(&["import_role", "include_role"]);
                let options = self.maybe(2, &["allow_duplicates: false"]) + &self.maybe(6, &["public: true"]);
                format!("{action}: {{name: role{role}{options}}}{}", self.unless_plain(8, &["run_once: true"]))
            }
            (FLUSH, _) => "meta: flush_handlers".into(),
            (10, _) if !self.made.is_plain => {
                let endings = ["end_host", "end_play", "end_batch", "end_role"];
                format!("meta: {}", self.pick(&endings[..if place.role.is_some() { 4 } else { 3 }]))
            }
            _ => return self.task(&name, place),
        };
        format!("{{name: {name}, {body}{}}}", self.keywords())
    }

    fn block(&mut self, place: Place) -> String {
        let mut body = format!("block: {}{}", self.steps(place), self.unless_plain(8, &["retries: 0"]));
        if !self.made.is_plain && self.one_in(2) {
            // Whatever tags select the failure select the start of the rescue too.
            let first = format!("[\n{{name: {}, debug: {{}}}},", self.name());
            body += &format!(", rescue: {}", self.steps(place).replacen('[', &first, 1));
            if self.one_in(4) {
                body = body.replacen('[', &format!("[\n{{name: {}, fail: {{}}}},", self.name()), 1);
            }
        }
        if self.one_in(3) {
            body += &format!(", always: {}", self.steps(place));
        }
        body
    }

    fn task(&mut self, name: &str, place: Place) -> String {
        if self.one_in(4) && !place.is_leaf {
            let handler = match place.role {
                Some(role) if self.random.bool() => format!("own{role}"),
                // A role's handler may not be there yet.
                None if self.one_in(12) => format!("own{}", self.random.usize(..ROLES)),
                _ => self.pick(&["shared", "topic", "last"]).into(),
            };
            return format!("{{name: {name}, debug: {{}}, changed_when: true, notify: {handler}{}}}", self.keywords());
        }
        self.made.places.push(name.to_owned());
        let own = self.unless_plain(8, &["run_once: true", "loop: []", "loop: [1, 2]", "failed_when: false"]);
        format!("{{name: {name}, debug: {{}}{own}{}}}", self.keywords())
    }

    fn playbook(&mut self) {
        // `--start-at-task begin` then runs everything, and refuses nothing ahead.
        let mut plays =
            vec!["{hosts: all, gather_facts: false, tasks: [{name: begin, debug: {}, tags: always}]}".into()];
        let place = Place { depth: 0, role: None, is_leaf: false, in_loop: false };
        for _ in 0..self.random.usize(1..=2) {
            let hosts = self.pick(&["web", "db", "'web:db'", "'all:!other'", "[h3, h1]"]);
            let mut play = format!("{{name: {}, hosts: {hosts}, connection: local, gather_facts: false", self.name());
            play += &self.maybe(3, &["serial: 1", "serial: 2", "serial: [1, 50%]"]);
            play += &self.maybe(8, &["tags: a"]);
            let roles: Vec<_> = (0..self.random.usize(..4)).filter_map(|_| self.mention(place)).collect();
            let last = "{name: last, debug: {}, listen: topic}".to_owned();
            play += &format!(",\nroles: {},\nhandlers: {}", list(&roles), list(&[self.handler("shared", place), last]));
            for section in ["pre_tasks", "tasks", "post_tasks"] {
                if section == "tasks" || self.one_in(3) {
                    play += &format!(",\n{section}: {}", self.steps(place));
                }
            }
            plays.push(play + "}");
        }
        self.made.files.insert("site.yml".into(), list(&plays));
    }

    fn flags(&mut self) {
        let choices: [&[&str]; 4] = [
            &["--check", "--force-handlers"],
            &["--tags a", "--tags b", "--tags a,untagged", "--tags tagged"],
            &["--skip-tags a", "--skip-tags b", "--skip-tags untagged"],
            &["--limit web", "--limit h1,h3", "--limit db"],
        ];
        self.made.flags = "-i inventory.ini site.yml".into();
        for flags in choices {
            if self.one_in(4) {
                let flag = self.pick(flags);
                self.made.flags += &format!(" {flag}");
            }
        }
    }
}
