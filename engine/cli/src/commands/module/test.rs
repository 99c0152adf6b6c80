//! `playbox module test`: runs modules' cases as plays, and reports a line for each.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use playbox_project::playbook::Playbook;
use playbox_runner::Observer;
use playbox_runner::events::{Event, HostResult, Status};
use playbox_value::yaml::Node;
use playbox_value::{Error, Value};

use super::{Folder, fixtures};
use crate::components::read_package;
use crate::execution::Execution;
use crate::failure::{ERROR, Result};
use crate::flags::{ExecutionFlags, ProjectFlags};
use crate::output::{self, console, mask};
use crate::project::{Setup, current_folder};
use crate::secrets;

#[derive(clap::Args)]
pub struct Arguments {
    /// Folders that each hold a module.yml, its built component and tests/*.yml
    #[arg(default_value = ".", value_name = "FOLDER")]
    folders: Vec<PathBuf>,
    /// Run only the cases whose file or name has this text
    #[arg(long, value_name = "TEXT")]
    case: Option<String>,
    #[command(flatten)]
    project: ProjectFlags,
    #[command(flatten)]
    execution: ExecutionFlags,
}

pub fn run(mut arguments: Arguments) -> Result<u8> {
    // The inventory that ansible.cfg names may well be production.
    let is_local = arguments.project.inventory.is_empty();
    arguments.project.inventory.extend(is_local.then(|| "localhost,".to_owned()));
    let mut setup = Setup::new()?;
    let settings = &mut setup.configuration.settings;
    settings.library.clear();
    settings.tags.clear();
    arguments.execution.apply(settings);
    let password = secrets::login_passwords(&*setup.controller, settings)?;
    let mut execution = Execution::new(setup.open(&arguments.project)?, &arguments.project, &arguments.execution);
    (execution.options.check, execution.options.connection_password) = (false, password);
    // It may pin an earlier build of the module under test.
    execution.components.skip_lock(&current_folder()?)?;

    let (mut playbooks, mut left_out) = (Vec::new(), 0);
    for path in &arguments.folders {
        add_component(&execution, &Folder::open(path)?)?;
        let files = setup.controller.list(&path.join("tests")).unwrap_or_default();
        for file in files.iter().filter(|file| file.extension().is_some_and(|end| end == "yml" || end == "yaml")) {
            playbooks.extend(load(&execution, file, arguments.case.as_deref(), is_local, &mut left_out)?);
        }
    }
    if playbooks.is_empty() && left_out == 0 {
        return Err(Error::new("there is no case to run")
            .with_hint("cases are in tests/*.yml, beside module.yml")
            .into());
    }
    let report = Arc::new(Report::default());
    let code = execution.run(&playbooks, report.clone());
    let mut tally = report.tally();
    tally.end_case();
    let note = if left_out > 0 {
        format!(", {left_out} left out: they change a system, so name a host with -i")
    } else {
        String::new()
    };
    console().print(&format!("{} passed, {} failed{note}", tally.passed, tally.failed));
    Ok(if tally.failed > 0 { ERROR } else { code })
}

/// The module under test is granted all that it asks for. A built-in is tested as the binary carries it.
fn add_component(execution: &Execution, folder: &Folder) -> Result<()> {
    if playbox_embedded::BUILTINS.iter().any(|builtin| builtin.manifest == folder.text) {
        return Ok(());
    }
    let hint = format!("run `playbox module build {}`", folder.path.display());
    let package =
        read_package(&*execution.project.engine.controller, &folder.output).map_err(|error| error.with_hint(&hint))?;
    if package.manifest_text != folder.text {
        return Err(Error::new(format!("{} is older than its module.yml", folder.output.display()))
            .with_hint(hint)
            .into());
    }
    let grants = package.needs();
    Ok(execution.components.add(package, &folder.output.to_string_lossy(), Some(&grants))?)
}

fn load(
    execution: &Execution,
    file: &Path,
    only: Option<&str>,
    is_local: bool,
    left_out: &mut usize,
) -> Result<Option<Playbook>> {
    let engine = &execution.project.engine;
    let node = execution.project.settings.parse_yaml(engine, &engine.read_source(file)?)?;
    let mut plays = Vec::new();
    for case in fixtures::cases(&node)? {
        let title = format!("{}: {}", file.display(), case.name);
        match only.is_none_or(|text| title.contains(text)) {
            true if case.is_for_system && is_local => *left_out += 1,
            true => plays.push(case.play(&title, is_local)?),
            false => {}
        }
    }
    if plays.is_empty() {
        return Ok(None);
    }
    let plays = Node { kind: playbox_value::yaml::NodeKind::List(plays.into()), span: node.span.clone() };
    Ok(Some(execution.loader.load_plays(&plays, file)?))
}

#[derive(Default)]
struct Report(Mutex<Tally>);

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
    case: Option<String>,
    complaints: Vec<String>,
    /// What the case's modules printed, which is shown if it fails.
    log: Vec<String>,
}

impl Report {
    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Tally {
    fn end_case(&mut self) {
        let (complaints, log) = (std::mem::take(&mut self.complaints), std::mem::take(&mut self.log));
        let Some(case) = self.case.take() else { return };
        if complaints.is_empty() {
            self.passed += 1;
            return console().print(&format!("ok      {case}"));
        }
        self.failed += 1;
        console().print(&format!("FAILED  {case}"));
        complaints
            .iter()
            .chain(&log)
            .flat_map(|text| text.lines())
            .for_each(|line| console().print(&format!("        {line}")));
    }
}

impl Observer for Report {
    fn observe(&self, event: &Event<'_>) {
        let mut tally = self.tally();
        match event {
            Event::BatchStarted(batch) => {
                tally.end_case();
                tally.case = Some(batch.name.to_owned());
                tally.complaints.extend(batch.hosts.is_empty().then(|| "there is no host to run it on".to_owned()));
            }
            Event::HostFinished(result) | Event::ItemFinished(result)
                if matches!(result.status, Status::Failed | Status::Unreachable) && !result.ignored =>
            {
                tally.complaints.push(complaint(result));
            }
            Event::Log { line, .. } => tally.log.push(format!("log: {}", mask(line))),
            Event::Aborted(diagnostic) => tally.complaints.push(mask(&diagnostic.render(false))),
            Event::Secret(secret) => output::hide(secret),
            _ => {}
        }
    }
}

fn complaint(result: &HostResult) -> String {
    let text = |key| result.data.get(key).map(Value::to_string);
    let message = match (text("msg"), text("assertion")) {
        (Some(message), Some(condition)) if message == "Assertion failed" => format!("`{condition}` is false"),
        (message, _) => message.unwrap_or_else(|| Value::from(result.shown()).to_string()),
    };
    format!("{} on {}: {}", result.task.name, result.host, mask(&message))
}
