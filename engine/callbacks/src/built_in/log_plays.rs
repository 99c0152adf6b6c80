//! `community.general.log_plays`: a file for each host, to which each of its results is added.

use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::sync::Arc;

use playbox_template::controller::Controller;
use playbox_value::json::Style;
use playbox_value::{Error, Result};

use super::Started;
use super::options::Options;
use crate::call::{Call, ResultKind};
use crate::callback::{Callback, Screen};
use crate::invocation::Invocation;
use crate::text;

struct LogPlays {
    controller: Arc<dyn Controller>,
    folder: PathBuf,
    playbook: String,
}

pub fn start(invocation: &Invocation, _: Screen) -> Started {
    let options = Options { invocation, section: "callback_log_plays" };
    let folder =
        options.path(options.text("ANSIBLE_LOG_FOLDER", "log_folder").as_deref().unwrap_or("/var/log/ansible/hosts"));
    Ok(Box::new(LogPlays { controller: invocation.engine.controller.clone(), folder, playbook: String::new() }))
}

impl Callback for LogPlays {
    fn hear(&mut self, call: &Call) -> Result<()> {
        let (state, result) = match call {
            Call::PlaybookStart { file, .. } => {
                self.playbook.clone_from(file);
                return Ok(());
            }
            Call::Result(ResultKind::Ok, result) => ("OK", result),
            Call::Result(ResultKind::Failed, result) => ("FAILED", result),
            Call::Result(ResultKind::Skipped, result) => ("SKIPPED", result),
            Call::Result(ResultKind::Unreachable, result) => ("UNREACHABLE", result),
            Call::Result(ResultKind::AsyncFailed, result) => ("ASYNC_FAILED", result),
            _ => return Ok(()),
        };
        let data = match result.is_set("_ansible_verbose_override") {
            true => "omitted".to_owned(),
            false => text::json(&result.data.clone().into(), &Style::default()),
        };
        let (now, task) = (jiff::ZonedDateTime::now().strftime("%b %d %Y %H:%M:%S").to_string(), &result.task);
        let entry = format!("{now} - {} - {} - {} - {state} - {data}", self.playbook, task.name, task.action);
        let path = self.folder.join(result.host.replace('/', "_"));
        self.add(&path, &format!("{}\n\n", text::printable(&entry)))
            .map_err(|error| Error::io("cannot write", path.display(), &error))
    }
}

impl LogPlays {
    fn add(&self, path: &std::path::Path, entry: &str) -> std::io::Result<()> {
        match self.controller.append(path) {
            // This makes the folder too.
            Err(error) if error.kind() == ErrorKind::NotFound => self.controller.write(path, entry.as_bytes(), 0o644),
            file => file?.write_all(entry.as_bytes()),
        }
    }
}
