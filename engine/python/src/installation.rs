//! Finds the ansible-core that the user has installed.

use std::path::{Path, PathBuf};

use playbox_template::controller::{Controller, Program};

/// Names the interpreter that has ansible-core, in place of looking on the PATH.
pub const VARIABLE: &str = "PLAYBOX_ANSIBLE_PYTHON";

/// Not `ansible-playbook`, which may be a link to playbox.
const LANDMARK: &str = "ansible-doc";

pub struct Installation {
    pub interpreter: PathBuf,
    /// The `ansible` package.
    pub package: PathBuf,
    /// Where Python looks for packages, and so Ansible for collections.
    pub sites: Vec<PathBuf>,
    pub version: String,
}

impl Installation {
    /// Goes by the usual layouts, and only if `may_ask` and they fail, starts Python to ask it.
    pub fn find(controller: &dyn Controller, may_ask: bool) -> Option<Self> {
        let (script, interpreter) = locate(controller)?;
        let asked = || may_ask.then(|| asked_sites(controller, &interpreter)).flatten();
        Self::within(controller, &interpreter, usual_sites(controller, script.as_deref(), &interpreter))
            .or_else(|| Self::within(controller, &interpreter, asked()?))
    }

    fn within(controller: &dyn Controller, interpreter: &Path, sites: Vec<PathBuf>) -> Option<Self> {
        let mut packages = sites.iter().map(|site| site.join("ansible"));
        let package = packages.find(|package| controller.is_file(&package.join("release.py")))?;
        let release = String::from_utf8(controller.read(&package.join("release.py")).ok()?).ok()?;
        let version = release.lines().find(|line| line.starts_with("__version__"))?.split(['\'', '"']).nth(1)?.into();
        Some(Self { interpreter: interpreter.into(), package, sites, version })
    }
}

/// One of Ansible's commands, unless the interpreter is named outright, and the interpreter.
pub fn locate(controller: &dyn Controller) -> Option<(Option<PathBuf>, PathBuf)> {
    if let Some(interpreter) = controller.env(VARIABLE) {
        return Some((None, interpreter.into()));
    }
    let script = controller.realpath(&on_path(controller, LANDMARK)?).ok()?;
    let interpreter = interpreter_of(controller, &script)?;
    Some((Some(script), interpreter))
}

fn on_path(controller: &dyn Controller, name: &str) -> Option<PathBuf> {
    let path = controller.env("PATH")?;
    std::env::split_paths(&path).map(|folder| folder.join(name)).find(|file| controller.is_file(file))
}

fn interpreter_of(controller: &dyn Controller, script: &Path) -> Option<PathBuf> {
    let text = controller.read(script).ok()?;
    let named = super::bundle::shebang(&text).into_iter().next().filter(|program| program.contains("python"));
    // A shell script, such as pyenv's, leads to the Python beside it.
    let beside = || Some(script.with_file_name("python3")).filter(|path| controller.is_file(path));
    named.map(PathBuf::from).or_else(beside).or_else(|| on_path(controller, "python3"))
}

fn usual_sites(controller: &dyn Controller, script: Option<&Path>, interpreter: &Path) -> Vec<PathBuf> {
    let mut sites: Vec<PathBuf> = controller.env("PYTHONPATH").iter().flat_map(std::env::split_paths).collect();
    let real = controller.realpath(interpreter).unwrap_or_default();
    let versioned = real.file_name().unwrap_or_default();
    for prefix in script.into_iter().chain([interpreter]).filter_map(|program| program.parent()?.parent()) {
        let own = prefix.join("lib").join(versioned);
        sites.extend([own.join("site-packages"), own.join("dist-packages"), prefix.join("lib/python3/dist-packages")]);
    }
    let mut seen = std::collections::HashSet::new();
    sites.retain(|site| seen.insert(site.clone()) && controller.is_dir(site));
    sites
}

fn asked_sites(controller: &dyn Controller, interpreter: &Path) -> Option<Vec<PathBuf>> {
    let program = Program::new(interpreter, ["-c", "import sys; print(*filter(None, sys.path), sep='\\n')"]);
    let output = controller.run(&program).ok()?;
    Some(String::from_utf8_lossy(&output.stdout).lines().map(PathBuf::from).collect())
}
