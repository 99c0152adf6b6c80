//! `cron`: one job or variable in a crontab.

mod table;

use playbox_sdk::files::{Attributes, Change, Content, Plan, TextFile, Wanted, Write};
use playbox_sdk::process::Command;
use playbox_sdk::{Result, Task, clock, fail, files, path, system};

use crate::arguments::{Cron as Arguments, CronState as State};
use crate::table::Table;

playbox_sdk::modules! { cron => cron }

fn cron(task: &mut Task, arguments: Arguments) -> Result {
    validate(&arguments)?;
    let line = (arguments.state == State::Present).then(|| line(task, &arguments)).transpose()?;
    let (store, before) = Store::open(task, &arguments)?;
    let mut table = Table::parse(&before);
    match (arguments.env, line) {
        (true, Some(line)) => table.set_variable(&arguments, line)?,
        (true, None) => table.remove_variable(&arguments.name),
        (false, Some(line)) => table.set_job(&arguments.name, line),
        (false, None) => table.remove_job(&arguments.name),
    }
    task.set("jobs", table.job_names());
    task.set("envs", table.variable_names());

    let after = table.to_bytes();
    // cron passes over a last line that has no line break, so any task mends that too.
    if after == before {
        return Ok(());
    }
    let header = store.name();
    task.diff_bytes((&header, &before), (&header, &after));
    if arguments.backup
        && let Some(backup) = task.unless_check(|_| back_up(before))?
    {
        task.set("backup_file", backup);
    }
    store.save(task, after)
}

fn schedule_fields(arguments: &Arguments) -> [&String; 5] {
    [&arguments.minute, &arguments.hour, &arguments.day, &arguments.month, &arguments.weekday]
}

/// What is refused whatever the state.
fn validate(arguments: &Arguments) -> Result {
    if arguments.special_time.is_some() && schedule_fields(arguments).iter().any(|field| *field != "*") {
        fail!(parameter: "special_time", "You must specify time and date fields or special time.");
    }
    if arguments.env && arguments.name.contains(char::is_whitespace) {
        fail!(parameter: "name", "Invalid name for environment variable");
    }
    Ok(())
}

/// The line that the task wants in the crontab.
fn line(task: &mut Task, arguments: &Arguments) -> Result<String> {
    let job = arguments.job.as_deref().unwrap_or_default().trim_matches(['\r', '\n']);
    let fields = schedule_fields(arguments);
    let line = if arguments.env {
        format!("{}=\"{job}\"", arguments.name)
    } else {
        if arguments.insertafter.is_some() || arguments.insertbefore.is_some() {
            fail!("Insertafter and insertbefore parameters are valid only with env=yes");
        }
        let schedule = match arguments.special_time {
            Some(special) => format!("@{}", special.as_str()),
            None => {
                if fields.iter().any(|field| field.is_empty()) {
                    task.warn(
                        "A field of the schedule is empty or null, so cron cannot read the job. Use `omit` for `*`",
                    );
                }
                fields.map(String::as_str).join(" ")
            }
        };
        let user = match (&arguments.cron_file, &arguments.user) {
            (None, _) => String::new(),
            (Some(_), Some(user)) => format!("{user} "),
            (Some(_), None) => fail!("To use cron_file=... parameter you must specify user=... as well"),
        };
        format!("{}{schedule} {user}{job}", if arguments.disabled { "#" } else { "" })
    };
    // Any further line would be an entry of its own, which no later task could find.
    if line.contains('\n') || arguments.name.contains('\n') {
        fail!("a crontab entry and its name cannot hold line breaks");
    }
    Ok(line)
}

enum Store {
    /// The crontab of a user, or of the task's own.
    Crontab(Option<String>),
    File(Box<TextFile>),
}

impl Store {
    fn open(task: &mut Task, arguments: &Arguments) -> Result<(Self, Vec<u8>)> {
        let Some(name) = &arguments.cron_file else { return Self::open_crontab(arguments.user.clone()) };
        let path = path::normalize(&path::join("/etc/cron.d", name));
        if path == "/etc/crontab" {
            fail!(parameter: "cron_file", "Will not manage /etc/crontab via cron_file, see documentation.");
        }
        if !path::name(name).bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)) {
            task.warn(format!("cron may pass over {path}, whose name has more than letters, digits, `_` and `-`"));
        }
        task.set("cron_file", name.as_str());
        let file = TextFile::read(&path, &Wanted::default())?;
        let content = file.content.clone();
        Ok((Self::File(file.into()), content))
    }

    fn open_crontab(user: Option<String>) -> Result<(Self, Vec<u8>)> {
        let output =
            Command::observing("crontab").untranslated().option("-u", user.as_ref()).argument("-l").output()?;
        match output.status {
            0 => Ok((Self::Crontab(user), output.stdout)),
            // Only root may name a user, even the one who is asking.
            _ if user.is_some() && system::identify().user.map(|own| own.name) == user => Self::open_crontab(None),
            // This is also the answer for a user whom an earlier task would have made, but for check mode.
            1 => Ok((Self::Crontab(user), Vec::new())),
            _ => fail!("Unable to read crontab: {}", output.stderr_text().trim()),
        }
    }

    fn name(&self) -> String {
        match self {
            Self::Crontab(Some(user)) => format!("crontab for user \"{user}\""),
            Self::Crontab(None) => "crontab".to_owned(),
            Self::File(file) => file.path.clone(),
        }
    }

    fn save(self, task: &mut Task, content: Vec<u8>) -> Result {
        let file = match self {
            Self::Crontab(user) => {
                return task
                    .run(&Command::changing("crontab").option("-u", user).argument("-").stdin(content))
                    .map(drop);
            }
            Self::File(file) => file,
        };
        let mut plan = Plan::new(task);
        if content.trim_ascii().is_empty() {
            task.set("state", "absent");
            plan.push(Change::Remove(file.path));
        } else {
            // cron passes over a file that others can write to, whatever the umask.
            let attributes = Attributes { mode: (!file.exists()).then_some(0o644), ..Attributes::NONE };
            plan.push(Change::Write(Write {
                follow: true,
                ..Write::new(file.path, Content::Bytes(content), attributes)
            }));
        }
        plan.apply(task).map(drop)
    }
}

fn back_up(content: Vec<u8>) -> Result<String> {
    let path: String =
        clock::random(6).iter().fold("/tmp/crontab".to_owned(), |path, byte| format!("{path}{byte:02x}"));
    let private = Attributes { mode: Some(0o600), ..Attributes::NONE };
    files::apply(&[Change::Write(Write { exclusive: true, ..Write::new(&path, Content::Bytes(content), private) })])?;
    Ok(path)
}
