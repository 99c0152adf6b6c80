//! `playbox pull`: checks out a repository, and runs its playbook on this machine.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use clap::builder::{StringValueParser, TypedValueParser};
use playbox::config::absolute;
use playbox::events::{Event, Observer, Status};
use playbox::exit::INTERRUPTED;
use playbox::value::{Diagnostic, Error, Map, Value};
use playbox::{Failure, Options, Project, Result, current_folder};

use super::run;
use crate::output::MinimalOutput;
use crate::terminal::Terminal;

#[derive(clap::Args)]
#[group(id = "pulling")]
// Here, -C and -f are the checkout's, and the playbook is one of the checkout.
#[command(
    mut_args(anchored),
    mut_arg("check", |flag| flag.short(None)),
    mut_arg("forks", |flag| flag.short(None)),
    mut_arg("connection", |flag| flag.default_value("local").value_parser(["local"]).help("How to reach hosts")),
    mut_arg("playbooks", |flag| flag.required(false).help("Files of the checkout [default: HOSTNAME.yml or local.yml]"))
)]
pub struct Arguments {
    /// The repository's address
    #[arg(short = 'U', long)]
    url: String,
    /// The branch, tag or commit
    #[arg(short = 'C', long, value_name = "VERSION")]
    checkout: Option<String>,
    /// Where to keep the checkout [default: ~/.ansible/pull/HOSTNAME]
    #[arg(short, long, value_name = "FOLDER")]
    directory: Option<String>,
    /// The module that checks it out
    #[arg(short, long, value_name = "MODULE", default_value = "git", value_parser = ["git", "subversion"])]
    module_name: String,
    /// Run the playbook only if the checkout has changed
    #[arg(short, long)]
    only_if_changed: bool,
    /// Run it even if the checkout cannot be brought up to date
    #[arg(short, long)]
    force: bool,
    /// First wait for a random time, up to this long
    #[arg(short, long, value_name = "SECONDS")]
    sleep: Option<u32>,
    /// Fetch all of the history
    #[arg(long)]
    full: bool,
    /// Discard changes to the checkout's files
    #[arg(long)]
    clean: bool,
    /// Remove the checkout after the run
    #[arg(long)]
    purge: bool,
    /// Accept the server's SSH host key
    #[arg(long)]
    accept_host_key: bool,
    /// Refuse a commit without a good signature
    #[arg(long)]
    verify_commit: bool,
    /// Take each submodule to the tip of its branch
    #[arg(long)]
    track_subs: bool,
    #[command(flatten)]
    run: run::Arguments,
}

/// The run is in the checkout, but as with Ansible, these flags' paths start from where the command was given.
fn anchored(flag: clap::Arg) -> clap::Arg {
    let anchor = |path: &str| match current_folder() {
        Ok(current) if path != "-" && !path.starts_with(['~', '$']) => current.join(path).display().to_string(),
        _ => path.to_owned(),
    };
    let text = StringValueParser::new();
    match flag.get_id().as_str() {
        "extra_vars" => flag.value_parser(
            text.map(move |vars| vars.strip_prefix('@').map(|file| format!("@{}", anchor(file))).unwrap_or(vars)),
        ),
        "vault_password_file" => flag.value_parser(text.map(move |path| anchor(&path))),
        "become_password_file" | "connection_password_file" | "private_key" | "module_path" | "junit" => {
            flag.value_parser(text.map(move |path| PathBuf::from(anchor(&path))))
        }
        _ => flag,
    }
}

pub fn run(mut arguments: Arguments, terminal: &Terminal) -> Result<u8> {
    let printer = &terminal.printer;
    if arguments.run.wants_json() {
        printer.lock().keep_for_records();
    }
    // Logs are searched for this line.
    printer.print(&format!("Starting Ansible Pull at {}", jiff::ZonedDateTime::now().strftime("%F %T")));
    if let Some(seconds) = arguments.sleep.map(|most| fastrand::u32(..=most)) {
        printer.print(&format!("Sleeping for {seconds} seconds"));
        printer.lock().flush();
        std::thread::sleep(Duration::from_secs(seconds.into()));
    }

    let (project, key) = open(&arguments, terminal)?;
    let names = own_names(&project, terminal)?;
    let folder = match &arguments.directory {
        Some(named) => absolute(&**project.controller(), &current_folder()?, named),
        None => project.settings().home.join("pull").join(&names[0]),
    };
    let shown = Arc::new(MinimalOutput::new(printer, &project, false, None));
    let task = arguments.checkout_task(&folder, key)?;
    let (code, result) = perform(&project, &arguments.module_name, task, Some(shown), terminal)?;
    drop(project);
    match result.map(|(status, _)| status) {
        _ if code == INTERRUPTED || code != 0 && !arguments.force => return Ok(code),
        _ if code != 0 => printer.report(&Diagnostic::warning("the checkout was not updated, and is run as it is")),
        Some(Status::Changed) => {}
        _ if arguments.only_if_changed => {
            printer.print("The repository has not changed, so nothing is run.");
            return Ok(0);
        }
        _ => {}
    }

    arguments.run.playbooks = playbooks(&folder, &arguments.run.playbooks, &names)?;
    arguments.run.project.limit.get_or_insert_with(|| format!("localhost,{},127.0.0.1", names.join(",")));
    // As with Ansible, the checkout's own ansible.cfg holds, and its inventory can be named with -i.
    std::env::set_current_dir(&folder).map_err(|error| Error::io("cannot enter", folder.display(), &error))?;
    // A forced run may be in a folder that was never a checkout.
    let purges = arguments.purge && (code == 0 || [".git", ".svn"].iter().any(|mark| folder.join(mark).exists()));
    let outcome = run::run(arguments.run, terminal);
    if purges && let Err(error) = std::fs::remove_dir_all(&folder) {
        printer.lock().report_loss(&Error::io("cannot remove", folder.display(), &error));
    }
    outcome
}

impl Arguments {
    fn checkout_task(&self, folder: &Path, key: Option<PathBuf>) -> Result<Map> {
        let mut task = Map::from([("repo", Value::from(&self.url)), ("dest", folder.into())]);
        task.extend(self.checkout.iter().map(|version| ("version", version)));
        task.insert("force", self.clean);
        let for_git = [
            ("--accept-host-key", "accept_hostkey", self.accept_host_key),
            ("--verify-commit", "verify_commit", self.verify_commit),
            ("--track-subs", "track_submodules", self.track_subs),
        ];
        if self.module_name == "git" {
            task.extend(for_git.map(|(_, parameter, is_given)| (parameter, is_given)));
            task.extend((!self.full).then_some(("depth", 1_u64)));
            task.extend(key.as_deref().map(|file| ("key_file", file)));
        } else if let Some((flag, ..)) = for_git.iter().find(|(.., is_given)| *is_given) {
            return Err(Failure::options(Error::new(format!("{flag} is only for git"))));
        }
        Ok(task)
    }
}

/// A project for the work before the run, and the key to log in with. The user's inventory, variables and passwords
/// may all be in the checkout, so it has none of them.
fn open(arguments: &Arguments, terminal: &Terminal) -> Result<(Project, Option<PathBuf>)> {
    let mut setup = terminal.setup()?;
    let settings = setup.settings();
    // Only the flag names a key for the repository. The setting is for hosts.
    settings.private_key_file = None;
    arguments.run.apply(settings);
    let key = settings.private_key_file.clone();
    (settings.tags, settings.skip_tags, settings.vault_identity_list) = Default::default();
    (settings.vault_password_file, settings.ask_vault_pass, settings.r#become) = Default::default();
    settings.inventory_plugins = vec!["host_list".into()];
    let (inventory, waive) = (vec!["localhost,".into()], arguments.run.project.waive.clone());
    Ok((setup.open(Options { inventory, waive, only_looks: true, ..Options::default() })?, key))
}

/// This machine's full name, its own name, and the first part of each.
fn own_names(project: &Project, terminal: &Terminal) -> Result<Vec<String>> {
    let subset = Map::from([("gather_subset", "!all,!min,platform")]);
    let (_, result) = perform(project, "setup", subset, None, terminal)?;
    let result = result.map_or(Value::None, |(_, result)| result);
    let fact = |name| Some(result.get("ansible_facts")?.get(name)?.to_string());
    let (Some(full), Some(node)) = (fact("ansible_fqdn"), fact("ansible_nodename")) else {
        return Err(Error::new(format!("cannot find this machine's name: {result}")).into());
    };
    let mut names = Vec::new();
    let short = [&full, &node].map(|name| name.split('.').next().unwrap_or(name));
    for name in [&*full, &*node].into_iter().chain(short).map(String::from) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    Ok(names)
}

type Ending = (Status, Value);

/// Keeps a lone task's result, and passes the events on.
struct Keeper {
    result: OnceLock<Ending>,
    shown: Option<Arc<dyn Observer>>,
}

impl Observer for Keeper {
    fn observe(&self, event: &Event<'_>) {
        if let Event::HostFinished(result) = event {
            self.result.get_or_init(|| (result.status, result.shown_in_full()));
        }
        self.shown.iter().for_each(|shown| shown.observe(event));
    }
}

/// Runs a module here, and gives the exit code and the result.
fn perform(
    project: &Project,
    module: &str,
    arguments: Map,
    shown: Option<Arc<dyn Observer>>,
    terminal: &Terminal,
) -> Result<(u8, Option<Ending>)> {
    let keeper = Arc::new(Keeper { result: OnceLock::new(), shown });
    let outcome = project.run(&[project.local_task(module, arguments)?], keeper.clone(), terminal.cancellation());
    Ok((outcome.exit_code(), keeper.result.get().cloned()))
}

/// Those that are named, or else the first that is called after this machine, or `local.yml`.
fn playbooks(folder: &Path, named: &[String], own_names: &[String]) -> Result<Vec<String>> {
    let exists = |name: &&String| folder.join(name).is_file();
    let missing = |names: &str| Failure::options(Error::new(format!("{} has no playbook {names}", folder.display())));
    if !named.is_empty() {
        return named.iter().find(|name| !exists(name)).map_or(Ok(named.to_vec()), |name| Err(missing(name)));
    }
    let short = own_names[0].split('.').next().unwrap_or_default();
    let mut usual = [&own_names[0], short, "local"].map(|name| format!("{name}.yml")).to_vec();
    usual.dedup();
    usual.iter().find(exists).map(|name| vec![name.clone()]).ok_or_else(|| missing(&usual.join(" or ")))
}
