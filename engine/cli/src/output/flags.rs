//! The flags that choose a run's outputs.

use std::path::PathBuf;
use std::sync::Arc;

use playbox::config::{ResultFormat, Settings};
use playbox::value::{Error, Result};
use playbox::{Failure, Observer};

use super::Printer;
use super::json_lines::JsonLines;
use super::junit::Junit;
use super::reports::{Report, Reports};
use super::status::StatusArea;
use super::summary::Summary;
use super::timing::Timing;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Ansible's output
    Text,
    /// The same, with results as YAML
    Yaml,
    /// An object on a line for each event
    Json,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputFlags {
    /// What to print on standard output
    #[arg(long = "output", value_name = "FORMAT", default_value = "text")]
    pub format: Format,
    /// Also write the results to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Show what commands print while they run
    #[arg(long)]
    pub stream: bool,
    /// End with the slowest tasks
    #[arg(long)]
    timing: bool,
    /// End a failed run with its failures and the command that retries them, as on a terminal
    #[arg(long)]
    summary: bool,
    /// Show no status area on a terminal
    #[arg(long, env = "PLAYBOX_NO_STATUS", value_parser = clap::builder::FalseyValueParser::new())]
    no_status: bool,
}

impl OutputFlags {
    pub fn apply(&self, settings: &mut Settings) {
        if self.format == Format::Yaml {
            settings.result_format = ResultFormat::Yaml;
        }
    }

    /// Called before anything is loaded, so that JSON has the warnings and errors of that too.
    pub fn begin(&self, printer: &Printer, setup: &mut playbox::Setup, runs: bool) -> playbox::Result<()> {
        match (self.format, runs) {
            (Format::Json, true) => printer.lock().keep_for_records(),
            (Format::Json, false) => {
                return Err(Failure::options(Error::new(
                    "--output json reports a run, not a listing or a syntax check",
                )));
            }
            (_, true) if setup.settings().is_under_runner => printer.lock().start_frames(&**setup.controller()),
            _ => {}
        }
        Ok(())
    }

    /// Adds the chosen outputs to `text`, or with JSON, puts them in its place.
    pub fn observer(&self, printer: &Printer, text: Arc<dyn Observer>, is_playbook: bool) -> Result<Arc<dyn Observer>> {
        let mut reports: Vec<Box<dyn Report>> = Vec::new();
        if let Some(path) = &self.junit {
            reports.push(Box::new(Junit::create(printer, path)?));
        }
        let is_json = self.format == Format::Json;
        if is_json {
            reports.push(Box::new(JsonLines { printer: printer.clone() }));
        }
        let is_terminal = printer.lock().is_terminal();
        if is_terminal && !self.no_status {
            reports.push(Box::new(StatusArea::start(printer)));
        }
        if self.timing {
            reports.push(Box::new(Timing::new(printer)));
        }
        if self.summary || is_terminal && is_playbook {
            reports.push(Box::new(Summary::new(printer)));
        }
        Ok(if reports.is_empty() { text } else { Arc::new(Reports::new((!is_json).then_some(text), reports)) })
    }
}
