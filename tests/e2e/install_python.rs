//! `playbox install` of ansible-core and Python libraries, from a package index on loopback.

use std::collections::BTreeMap;
use std::process::Command;

use playbox_tests::galaxy::Galaxy;
use playbox_tests::{Project, Run};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

const PURE: &str = "py3-none-any";
const COMPILED: &str = "cp314-cp314-manylinux_2_28_x86_64";

/// Lists a library in JSON (PEP 691) if its name's length is even, and otherwise in HTML (PEP 503).
pub struct Index {
    server: Galaxy,
    files: BTreeMap<String, Vec<Value>>,
}

impl Index {
    pub fn start() -> Self {
        Self { server: Galaxy::start(), files: BTreeMap::new() }
    }

    /// `release` is `NAME VERSION`.
    pub fn publish(&mut self, release: &str, tag: &str, requires: &[&str], entries: &[(&str, &str)]) {
        let stem = release.replace('-', "_").replace(' ', "-");
        self.list(release, tag, wheel(&stem, requires, entries), json!({}));
    }

    fn list(&mut self, release: &str, tag: &str, content: Vec<u8>, mut entry: Value) {
        let name = release.split(' ').next().unwrap().to_lowercase();
        let file = format!("{}-{tag}.whl", release.replace('-', "_").replace(' ', "-"));
        entry["hashes"] = json!({"sha256": hex::encode(Sha256::digest(&content))});
        entry["url"] = format!("../../files/{file}").into();
        self.server.serve(&format!("/api/files/{file}"), content);
        entry["filename"] = file.into();
        let files = self.files.entry(name.clone()).or_default();
        files.retain(|other| other["filename"] != entry["filename"]);
        files.push(entry);
        let anchor = |entry: &Value| {
            let text = |value: &Value| value.as_str().unwrap_or_default().replace('>', "&gt;");
            let (url, sha256) = (text(&entry["url"]), text(&entry["hashes"]["sha256"]));
            let (python, yanked) = (text(&entry["requires-python"]), entry.get("yanked").map_or("", |_| "data-yanked"));
            format!("<a href=\"{url}#sha256={sha256}\" data-requires-python='{python}' {yanked}>file</a><br>\n")
        };
        let page = match name.len() % 2 {
            0 => json!({"files": files}).to_string(),
            _ => files.iter().map(anchor).collect(),
        };
        self.server.serve(&format!("/api/simple/{name}/"), page);
    }

    fn with_core() -> Self {
        let mut index = Self::start();
        let release = [("ansible/release.py", "__version__ = '2.21.5'")];
        for version in ["2.20.0", "2.21.5", "2.22.0"] {
            index.publish(&format!("ansible-core {version}"), PURE, &["PyYAML>=5.1", "cryptography"], &release);
        }
        for tag in ["cp314-cp314-win_amd64", COMPILED] {
            index.publish("PyYAML 6.0", tag, &[], &[("yaml/__init__.py", ""), ("yaml/_yaml.cpython-314.so", "")]);
        }
        index.publish("cryptography 0.1", PURE, &[], &[]);
        index.publish("cryptography 50.0", COMPILED, &["cffi"], &[]);
        index
    }

    fn downloads(&self) -> usize {
        self.server.log().iter().filter(|(target, _)| target.ends_with(".whl")).count()
    }

    /// With no ansible-core of its own, and none of this machine's settings for pip.
    pub fn project(&self) -> Project {
        let unset = ["PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "PIP_NO_INDEX", "PYTHONPATH"];
        let project = unset.iter().fold(Project::new(), |project, name| project.env(name, ""));
        project
            .env("PLAYBOX_ANSIBLE_PYTHON", "/nowhere/python")
            .env("PIP_CONFIG_FILE", "/dev/null")
            .env("PIP_INDEX_URL", &format!("{}/api/simple", self.server.url))
            .env("ANSIBLE_COLLECTIONS_PATH", "collections")
    }
}

fn wheel(stem: &str, requires: &[&str], entries: &[(&str, &str)]) -> Vec<u8> {
    let script = "import io, sys, zipfile\nout = io.BytesIO()\nwith zipfile.ZipFile(out, 'w') as wheel:\n \
                  for name, text in zip(sys.argv[1::2], sys.argv[2::2]): wheel.writestr(zipfile.ZipInfo(name), text, 8)\n\
                  sys.stdout.buffer.write(out.getvalue())";
    let metadata: String = requires.iter().map(|line| format!("Requires-Dist: {line}\n")).collect();
    let mut python = Command::new("python3");
    python.args(["-Sc", script, &format!("{stem}.dist-info/METADATA"), &metadata]);
    let output = python.args(entries.iter().flat_map(|(name, text)| [name, text])).output().expect("python3 runs");
    assert!(output.status.success());
    output.stdout
}

fn with_cache(project: Project) -> Project {
    let cache = project.path("cache");
    project.env("XDG_CACHE_HOME", cache.to_str().unwrap())
}

fn with_collection(project: Project, name: &str, requirements: &str) -> Project {
    project
        .file(&format!("{name}/galaxy.yml"), format!("{{namespace: acme, name: {name}, version: 1.0.0}}"))
        .file(&format!("{name}/plugins/modules/thing.py"), "")
        .file(&format!("{name}/requirements.txt"), requirements)
}

/// The lock's wheels, as `name-version` with spaces between.
fn pinned(project: &Project) -> String {
    let lock = project.read("playbox.lock");
    let files = lock.lines().filter(|line| line.contains(".whl: sha256:"));
    Vec::from_iter(files.map(|line| Vec::from_iter(line.trim().split('-').take(2)).join("-"))).join(" ")
}

fn cached(project: &Project) -> String {
    Run::of(Command::new("find").arg(project.path("cache/playbox/wheels"))).stdout
}

#[test]
fn a_collection_brings_ansible_core_and_its_pure_requirements() {
    let mut index = Index::with_core();
    for version in ["1.0", "2.0", "3.0"] {
        index.publish(&format!("core {version}"), PURE, &[], &[]);
        index.publish(&format!("sdk {version}"), PURE, &[&format!("core=={version}")], &[]);
    }
    index.publish("async 1.0", PURE, &["core<3", "socks; extra == 'proxy'", "colour; os_name == 'nt'"], &[]);
    for (version, entry) in [
        ("1.0", json!({"requires-python": ">=3.9"})),
        ("1.1", json!({"yanked": true})),
        ("1.2", json!({"requires-python": ">=3.15"})),
        ("2.0rc1", json!({})),
    ] {
        for name in ["socks", "even"] {
            let content = wheel(&format!("{name}-{version}"), &[], &[("x-1.data/purelib/moved.py", "")]);
            index.list(&format!("{name} {version}"), PURE, content, entry.clone());
        }
    }
    let project =
        with_collection(with_cache(index.project()), "cloud", "sdk  # the client\nasync[proxy]\n-r more.txt\n")
            .file("cloud/more.txt", "psycopg2-binary\nabsent\n--index-url elsewhere\n");
    let project = with_collection(project, "other", "unread")
        .file("other/meta/execution-environment.yml", "dependencies: {python: meta/list.txt}")
        .file("other/meta/list.txt", "even");
    project
        .playbox("install -t collection ./cloud")
        .succeeds()
        .shows("Installed the Python library ansible-core (2.21.5)")
        .shows("Left out, for lack of a pure wheel: cryptography")
        .shows("passing over `absent`")
        .shows("passing over a requirement of the collection acme.cloud: `--index-url")
        .hides("psycopg");
    assert_eq!(pinned(&project), "PyYAML-6.0 ansible_core-2.21.5 async-1.0 core-2.0 sdk-2.0 socks-1.0");
    project.playbox("install -t collection ./other").succeeds();
    assert_eq!(pinned(&project), "PyYAML-6.0 ansible_core-2.21.5 async-1.0 core-2.0 even-1.0 sdk-2.0 socks-1.0");
    let (lock, files) = (project.read("playbox.lock"), cached(&project));
    assert!(lock.contains(COMPILED) && !lock.contains("127.0.0.1"), "{lock}");
    assert!(files.contains("/yaml/__init__.py") && files.contains("/moved.py"), "{files}");
    assert!(!files.contains(".so") && !files.contains(".data"), "{files}");
}

#[test]
fn a_second_install_uses_the_pins_and_refuses_a_wrong_digest() {
    let mut index = Index::with_core();
    index.publish("driver 1.0", PURE, &[], &[]);
    let project = with_cache(index.project());
    project.playbox("install --type python Driver").succeeds();
    let (lock, requests) = (project.read("playbox.lock"), index.server.log().len());
    index.publish("driver 2.0", PURE, &[], &[]);
    project.playbox("install").succeeds().shows("already installed");
    assert_eq!(index.server.log().len(), requests, "nothing is asked when all is there");

    let elsewhere = || with_cache(index.project()).file("playbox.lock", &lock).file("roles.yml", "[]");
    let (second, third) = (elsewhere(), elsewhere());
    second.playbox("install").succeeds().shows("driver (1.0)");
    assert_eq!(second.read("playbox.lock"), lock);
    second.playbox("install --upgrade").succeeds().shows("driver (2.0)");

    index.publish("driver 1.0", PURE, &[], &[("swapped.py", "")]);
    for arguments in ["install", "install -r roles.yml"] {
        third.playbox(arguments).exits(1).shows("driver-1.0-py3-none-any.whl").shows("but playbox.lock has sha256:");
    }
    assert_eq!(third.read("playbox.lock"), lock);
    index.server.serve("/api/files/driver-2.0-py3-none-any.whl", wheel("driver-2.0", &[], &[("swapped.py", "")]));
    third.playbox("install --upgrade").exits(1).shows("but the index says sha256:");
    assert!(!cached(&third).contains("swapped"));
}

#[test]
fn only_what_is_needed_is_fetched_and_an_index_is_not_required() {
    let mut index = Index::with_core();
    index.publish("driver 1.0", PURE, &[], &[]);
    let plain = with_cache(index.project()).file("plain/galaxy.yml", "{namespace: acme, name: plain, version: 1.0.0}");
    plain.playbox("install -t collection ./plain").succeeds();
    plain.playbox("install").succeeds().shows("There is nothing to install");
    let project = with_collection(plain, "cloud", "driver");
    project.playbox("install -t collection ./cloud --no-deps").succeeds();
    assert_eq!(index.server.log(), []);

    index.server.fail_with(&[403; 2]);
    project.playbox("install -t collection ./cloud").succeeds().shows("the Python libraries are not installed");
    project.playbox("install").exits(1).shows("status 403");
    assert!(!project.path("playbox.lock").exists());

    let site = project.path("site");
    let own =
        project.file("site/ansible/release.py", "__version__ = '2.21.0'").env("PYTHONPATH", site.to_str().unwrap());
    own.playbox("install -t collection ./cloud").succeeds();
    assert_eq!(index.downloads(), 0);
    own.playbox("install -t python driver").succeeds();
    assert_eq!((pinned(&own).as_str(), index.downloads()), ("driver-1.0", 1));
}

#[test]
fn what_cannot_be_had_is_refused_by_name() {
    let mut index = Index::with_core();
    index.publish("escape 1.0", PURE, &[], &[("../../../../escaped", "")]);
    index.publish("picky 1.0", PURE, &["pyyaml<5"], &[]);
    let project = with_cache(index.project());
    for (name, message) in [
        ("cryptography", "cryptography has no pure wheel"),
        ("absent", "no version of the Python library absent"),
        ("picky", "`pyyaml<5`, for picky"),
        ("escape", "leads outside the archive"),
        ("git+https://example.com/a", "is not a library's name"),
    ] {
        project.playbox(&format!("install -t python {name}")).exits(1).shows(message);
    }
    assert!(!project.path("playbox.lock").exists() && !project.path("cache/escaped").exists());
}

#[test]
fn pips_settings_choose_the_index() {
    let index = Index::with_core();
    index.server.require("Basic bWU6b3BlbkBzZXNhbWU=");
    let address = index.server.url.replace("//", "//me:open%40sesame@");
    let project = with_cache(index.project())
        .env("PIP_CONFIG_FILE", "pip.conf")
        .env("PIP_INDEX_URL", "")
        .env("UV_DEFAULT_INDEX", "")
        .env("UV_INDEX_URL", "")
        .file("pip.conf", format!("[global]\nindex-url = {address}/api/simple/\n[install]\nfind-links =\n  wheels\n"))
        .file("wheels/local-1.0-py3-none-any.whl", wheel("local-1.0", &[], &[]));
    project.playbox("install -t python local").succeeds().hides("sesame");
    assert_eq!(pinned(&project), "local-1.0 PyYAML-6.0 ansible_core-2.21.5");
}

#[test]
fn a_controller_with_no_python_runs_modules_and_plugins_from_wheels() {
    let mut index = Index::start();
    let script = "import importlib.metadata as m, sys, zipfile\nd = m.distribution(sys.argv[1])\n\
                  with zipfile.ZipFile(sys.argv[2], 'w') as wheel:\n for f in d.files:\n  \
                  if f.parts[0] not in ('..', 'ansible_test') and f.suffix != '.pyc': wheel.write(f.locate(), str(f))\n\
                  print(d.version)";
    let project = index.project();
    for (name, tag) in [("ansible-core", PURE), ("jinja2", PURE), ("packaging", PURE), ("resolvelib", PURE)]
        .into_iter()
        .chain([("pyyaml", COMPILED), ("markupsafe", COMPILED)])
    {
        let (mut python, file) = (Command::new(format!("{}/python", *crate::python::ANSIBLE)), project.path("built"));
        let version = Run::of(python.args(["-c", script, name]).arg(&file)).succeeds().stdout;
        index.list(&format!("{name} {}", version.trim()), tag, std::fs::read(file).unwrap(), json!({}));
    }
    index.publish("cryptography 50.0", COMPILED, &[], &[]);
    index.publish("words 1.0", PURE, &[], &[("words.py", "GREETING = 'hello'")]);
    let module = "import words, yaml\nfrom ansible.module_utils.basic import AnsibleModule\n\
                  AnsibleModule({}).exit_json(said=yaml.safe_load(words.GREETING))";
    let tasks = "[{greet: {}, register: it}, {debug: {msg: '{{ it.said | loud }}'}}]";
    let project = project
        .file("library/greet.py", module)
        .file("filter_plugins/own.py", "class FilterModule:\n    def filters(self): return {'loud': str.upper}")
        .file("site.yml", format!("- {{hosts: localhost, gather_facts: false, tasks: {tasks}}}"));
    project.playbox("run site.yml").exits(4).shows("needs ansible-core").shows("playbox install --type python");
    project.playbox("install --type python words").succeeds();
    project.playbox("run site.yml").succeeds().shows("HELLO");

    let lock = project.read("playbox.lock");
    let (_, digest) = lock.split_once("words-1.0-py3-none-any.whl: sha256:").unwrap();
    project.write("playbox.lock", lock.replace(&digest[..64], &"0".repeat(64)));
    project.playbox("run site.yml").exits(4).shows("pins words-1.0-py3-none-any.whl, which has not been fetched");
}
