//! Finds ansible-core and its libraries: those that the user has installed, and the wheels that the lock pins.

use std::io::Read;
use std::path::{Path, PathBuf};

use playbox_template::controller::{Controller, Program};
use playbox_value::{Error, Result};

/// Names the interpreter that has ansible-core, in place of looking on the PATH.
pub const VARIABLE: &str = "PLAYBOX_ANSIBLE_PYTHON";

const LANDMARK: &str = "ansible-doc";

/// They depend on ansible-core, so they lead to it where Ansible's own commands are all links to playbox.
const DEPENDENTS: [&str; 2] = ["molecule", "ansible-lint"];

/// A wheel that a lock pins, and where `playbox install` unpacks it.
#[derive(Clone, Debug)]
pub struct Wheel {
    pub file: String,
    pub folder: PathBuf,
}

#[derive(Clone, Debug, Default)]
pub struct Wheels {
    /// They come before the user's own environment.
    pub named: Vec<Wheel>,
    /// They stand in for it, where it has no ansible-core.
    pub without_ansible: Vec<Wheel>,
}

pub struct Installation {
    /// The Python of the user's own ansible-core.
    interpreter: Option<PathBuf>,
    /// A wheel that should be among the sites, and is not in the cache.
    unfetched: Option<String>,
    /// The `ansible` package.
    pub package: PathBuf,
    /// Where Python looks for packages, and so Ansible for collections.
    pub sites: Vec<PathBuf>,
    pub version: String,
}

impl Installation {
    pub fn find(controller: &dyn Controller, wheels: &Wheels, may_ask: bool) -> Option<Self> {
        let (interpreter, own_sites) = own(controller, may_ask).unzip();
        let standing_in = wheels.without_ansible.iter().filter(|_| interpreter.is_none());
        let (fetched, unfetched): (Vec<_>, Vec<_>) =
            wheels.named.iter().chain(standing_in).partition(|wheel| controller.is_dir(&wheel.folder));
        let mut sites: Vec<_> = fetched.iter().map(|wheel| wheel.folder.clone()).collect();
        sites.extend(own_sites.unwrap_or_default());
        let mut seen = std::collections::HashSet::new();
        sites.retain(|site| seen.insert(site.clone()));
        let package = package_among(controller, &sites)?;
        let release = String::from_utf8(controller.read(&package.join("release.py")).ok()?).ok()?;
        let version = release.lines().find(|line| line.starts_with("__version__"))?.split(['\'', '"']).nth(1)?.into();
        Some(Self {
            interpreter,
            unfetched: unfetched.first().map(|wheel| wheel.file.clone()),
            package,
            sites,
            version,
        })
    }

    /// For a plugin that runs outside the sandbox.
    pub fn interpreter(&self, name: &str) -> Result<&Path> {
        self.interpreter.as_deref().ok_or_else(|| {
            Error::new(format!("outside the sandbox, `{name}` needs a Python with ansible-core, and none was found"))
                .with_hint(how_to_name())
        })
    }
}

/// The installation, if it has all that `name` may count on.
pub fn complete<'a>(found: Option<&'a Installation>, name: &str) -> Result<&'a Installation> {
    let found = found.ok_or_else(|| {
        Error::new(format!("`{name}` needs ansible-core, and none was found"))
            .with_hint(format!("`playbox install --type python` fetches it. To use your own, {}", how_to_name()))
    })?;
    found.unfetched.as_ref().map_or(Ok(found), |file| {
        Err(Error::new(format!("`{name}` cannot run: playbox.lock pins {file}, which has not been fetched"))
            .with_hint("run `playbox install` in the lock's folder"))
    })
}

fn how_to_name() -> String {
    format!("put its `{LANDMARK}` on the PATH, or set {VARIABLE} to the Python that has it")
}

/// Whether a run finds an ansible-core without the lock's wheels.
pub fn has_own_ansible(controller: &dyn Controller) -> bool {
    own(controller, false).is_some()
}

/// The user's interpreter and its sites. Goes by the usual layouts, and only if `may_ask` and they fail, starts
/// Python to ask it.
fn own(controller: &dyn Controller, may_ask: bool) -> Option<(PathBuf, Vec<PathBuf>)> {
    let (script, interpreter) = locate(controller)?;
    let has_ansible = |sites: &Vec<PathBuf>| package_among(controller, sites).is_some();
    let usual = Some(usual_sites(controller, script.as_deref(), &interpreter)).filter(has_ansible);
    let sites = usual.or_else(|| may_ask.then(|| asked_sites(controller, &interpreter))?.filter(has_ansible))?;
    Some((interpreter, sites))
}

fn package_among(controller: &dyn Controller, sites: &[PathBuf]) -> Option<PathBuf> {
    sites.iter().map(|site| site.join("ansible")).find(|package| controller.is_file(&package.join("release.py")))
}

/// One of Ansible's commands, unless the interpreter is named outright, and the interpreter.
pub fn locate(controller: &dyn Controller) -> Option<(Option<PathBuf>, PathBuf)> {
    if let Some(interpreter) = controller.env(VARIABLE) {
        return Some((None, interpreter.into()));
    }
    let mut commands = [LANDMARK].into_iter().chain(DEPENDENTS).flat_map(|name| on_path(controller, name));
    let script = controller.realpath(&commands.find(|command| is_script(controller, command))?).ok()?;
    let interpreter = interpreter_of(controller, &script)?;
    Some((Some(script), interpreter))
}

fn on_path(controller: &dyn Controller, name: &str) -> Vec<PathBuf> {
    let path = controller.env("PATH");
    let files = path.iter().flat_map(std::env::split_paths).map(|folder| folder.join(name));
    files.filter(|file| controller.is_file(file)).collect()
}

/// A link to playbox is not one.
fn is_script(controller: &dyn Controller, command: &Path) -> bool {
    let mut start = [0; 2];
    controller.open(command).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"#!"
}

fn interpreter_of(controller: &dyn Controller, script: &Path) -> Option<PathBuf> {
    let text = controller.read(script).ok()?;
    let named = super::bundle::shebang(&text).into_iter().next().filter(|program| program.contains("python"));
    // A shell script, such as pyenv's, leads to the Python beside it.
    let beside = || Some(script.with_file_name("python3")).filter(|path| controller.is_file(path));
    named.map(PathBuf::from).or_else(beside).or_else(|| on_path(controller, "python3").into_iter().next())
}

fn usual_sites(controller: &dyn Controller, script: Option<&Path>, interpreter: &Path) -> Vec<PathBuf> {
    let mut sites: Vec<PathBuf> = controller.env("PYTHONPATH").iter().flat_map(std::env::split_paths).collect();
    let real = controller.realpath(interpreter).unwrap_or_default();
    let versioned = real.file_name().unwrap_or_default();
    let prefix_of = |program: &Path| Some(program.parent()?.parent()?.to_owned());
    let mut prefixes = Vec::from_iter(script.and_then(prefix_of));
    // The system's Python also sees what pip installed for the user and for the machine.
    if interpreter.starts_with("/usr/bin") {
        prefixes.retain(|prefix| prefix != Path::new("/usr"));
        prefixes.extend([controller.expand_home("~/.local"), "/usr/local".into()]);
    }
    for prefix in prefixes.into_iter().chain(prefix_of(interpreter)) {
        let own = prefix.join("lib").join(versioned);
        sites.extend([own.join("site-packages"), own.join("dist-packages"), prefix.join("lib/python3/dist-packages")]);
        sites.push(prefix.join("lib64").join(versioned).join("site-packages"));
    }
    let mut seen = std::collections::HashSet::new();
    sites.retain(|site| controller.is_dir(site) && controller.realpath(site).is_ok_and(|real| seen.insert(real)));
    sites
}

fn asked_sites(controller: &dyn Controller, interpreter: &Path) -> Option<Vec<PathBuf>> {
    let program = Program::new(interpreter, ["-c", "import sys; print(*filter(None, sys.path), sep='\\n')"]);
    let output = controller.run(&program).ok()?;
    Some(String::from_utf8_lossy(&output.stdout).lines().map(PathBuf::from).collect())
}
