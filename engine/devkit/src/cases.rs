//! Loads the cases in modules' `tests` folders as plays.

use std::path::{Path, PathBuf};

use playbox::packages::read_package;
use playbox::{Playbook, Project, Result};
use playbox_value::Error;
use playbox_value::yaml::{Node, NodeKind};

use crate::fixtures;
use crate::folder::Folder;

/// Each play is a case, and has its title as its name.
#[derive(Default)]
pub struct Cases {
    pub playbooks: Vec<Playbook>,
    /// How many need a host that may be changed.
    pub left_out: usize,
}

impl Cases {
    /// `only` is text that a case's title must have. With `is_local`, they are to run on the controller.
    pub fn load(project: &Project, folders: &[PathBuf], only: Option<&str>, is_local: bool) -> Result<Self> {
        let mut cases = Self::default();
        project.ignore_lock()?;
        for path in folders {
            add_component(project, &Folder::open(path)?)?;
            let files = project.controller().list(&path.join("tests")).unwrap_or_default();
            for file in files.iter().filter(|file| file.extension().is_some_and(|end| end == "yml" || end == "yaml")) {
                cases.add(project, file, only, is_local)?;
            }
        }
        if cases.playbooks.is_empty() && cases.left_out == 0 {
            let error = Error::new("there is no case to run");
            return Err(error.with_hint("cases are in tests/*.yml, beside module.yml").into());
        }
        Ok(cases)
    }

    fn add(&mut self, project: &Project, file: &Path, only: Option<&str>, is_local: bool) -> Result<()> {
        let (node, mut plays) = (project.read_yaml(file)?, Vec::new());
        for case in fixtures::cases(&node)? {
            let title = format!("{}: {}", file.display(), case.name);
            match only.is_none_or(|text| title.contains(text)) {
                true if case.is_for_system && is_local => self.left_out += 1,
                true => plays.push(case.play(&title, is_local)?),
                false => {}
            }
        }
        if !plays.is_empty() {
            let plays = Node { kind: NodeKind::List(plays.into()), span: node.span.clone() };
            self.playbooks.push(project.load_plays(&plays, file)?);
        }
        Ok(())
    }
}

/// The module under test is granted all that it asks for. A built-in is tested as the binary carries it.
fn add_component(project: &Project, folder: &Folder) -> Result<()> {
    if playbox_embedded::BUILTINS.iter().any(|builtin| builtin.manifest == folder.text) {
        return Ok(());
    }
    let hint = format!("run `playbox module build {}`", folder.path.display());
    let package = read_package(&**project.controller(), &folder.output).map_err(|error| error.with_hint(&hint))?;
    if package.manifest_text != folder.text {
        return Err(Error::new(format!("{} is older than its module.yml", folder.output.display()))
            .with_hint(hint)
            .into());
    }
    project.trust_component(package, &folder.output.to_string_lossy())
}
