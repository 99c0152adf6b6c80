//! Finds the pip to run, making its virtual environment if need be.

use playbox_sdk::process::{self, Command};
use playbox_sdk::types::Effect;
use playbox_sdk::{Result, Task, env, fail, path};

use crate::Arguments;

/// In the order in which Ansible looks for them.
const PYTHONS: [&str; 8] =
    ["python3.14", "python3.13", "python3.12", "python3.11", "python3.10", "python3.9", "/usr/bin/python3", "python3"];

/// The start of any pip command. It is `None` in check mode, when the environment is yet to be made.
pub fn find(task: &mut Task, arguments: &Arguments) -> Result<Option<Command>> {
    let given = |value: &Option<String>| value.clone().filter(|value| !value.is_empty());
    let words = match (environment(arguments), given(&arguments.executable)) {
        (Some(folder), _) => {
            let [newer, older] = ["bin/pip3", "bin/pip"].map(|name| path::join(&folder, name));
            let look = || process::find([&newer, &older]).into_iter().flatten().next();
            let found = look();
            if found.is_none() && task.run(&creation(arguments, &folder)?)?.is_none() {
                return Ok(None);
            }
            vec![found.or_else(look).unwrap_or(older)]
        }
        (None, Some(executable)) => process::split("executable", &executable)?,
        (None, None) => system_pip(arguments)?,
    };
    let mut pip = start(arguments, words)?.variable("PIP_DISABLE_PIP_VERSION_CHECK", "1").variable("PIP_NO_INPUT", "1");
    if arguments.break_system_packages {
        // A pip that is too old for the option pays no heed to the variable.
        pip = pip.variable("PIP_BREAK_SYSTEM_PACKAGES", "1");
    }
    // As in Ansible, so that a folder in the user's home is not taken for the package of that name.
    let is_relative = |program: &String| program.contains('/') && !program.starts_with('/');
    let temporary = || env::get("TMPDIR").filter(|folder| !folder.is_empty()).unwrap_or_else(|| "/tmp".to_owned());
    let directory =
        given(&arguments.chdir).or_else(|| (!pip.arguments.first().is_some_and(is_relative)).then(temporary));
    Ok(Some(Command { directory, ..pip }))
}

/// The virtual environment's folder.
pub fn environment(arguments: &Arguments) -> Option<String> {
    let folder = arguments.virtualenv.as_ref().filter(|folder| !folder.is_empty())?;
    Some(path::join(arguments.chdir.as_deref().unwrap_or_default(), folder))
}

fn start(arguments: &Arguments, words: Vec<String>) -> Result<Command> {
    let umask = arguments.umask.as_ref().filter(|umask| !umask.is_empty()).map(|umask| u32::from_str_radix(umask, 8));
    let Ok(umask) = umask.transpose() else { fail!(parameter: "umask", "umask must be an octal integer") };
    Ok(Command { arguments: words, umask, ..Command::observing("") }.untranslated())
}

fn python(arguments: &Arguments) -> Result<Vec<String>> {
    match &arguments.interpreter {
        Some(python) => process::split("interpreter", python),
        None => Ok(vec![process::find(PYTHONS).into_iter().flatten().next().ok_or("The host has no Python 3")?]),
    }
}

fn system_pip(arguments: &Arguments) -> Result<Vec<String>> {
    let python = start(arguments, python(arguments)?)?;
    let probe = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('pip'))";
    if python.clone().arguments(["-c", probe]).output()?.succeeded() {
        return Ok(python.arguments(["-m", "pip"]).arguments);
    }
    match process::find(["pip3"]) {
        [Some(pip)] => Ok(vec![pip]),
        [None] => fail!("Unable to find any of pip3 to use.  pip needs to be installed."),
    }
}

fn creation(arguments: &Arguments, folder: &str) -> Result<Command> {
    process::refuse_option("virtualenv", folder)?;
    let mut words = process::split("virtualenv_command", &arguments.virtualenv_command)?;
    let is_venv = words.iter().any(|word| word == "venv" || path::name(word) == "pyvenv");
    let chosen = arguments.virtualenv_python.clone().filter(|python| !python.is_empty());
    if is_venv && chosen.is_some() {
        fail!(parameter: "virtualenv_python", "virtualenv_python should not be used when using the venv module or pyvenv as virtualenv_command");
    }
    if !is_venv {
        let python = chosen.map_or_else(|| python(arguments), |python| Ok(vec![python]))?;
        if words == ["virtualenv"] && process::find(["virtualenv"]) == [None] {
            words = python.into_iter().chain(["-m".to_owned(), "venv".to_owned()]).collect();
        } else {
            words.extend(python.last().map(|python| format!("--python={python}")));
        }
    }
    let command = start(arguments, words)?.flag("--system-site-packages", arguments.virtualenv_site_packages);
    Ok(Command { effect: Effect::Changes, ..command.argument(folder) })
}
