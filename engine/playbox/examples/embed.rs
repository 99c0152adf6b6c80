// Runs playbooks on localhost, and prints each result: `cargo run --example embed -- site.yml`.

use std::process::ExitCode;
use std::sync::Arc;

use playbox::{Cancel, Event, Observer, Options, Setup, Surroundings};

struct Lines;

impl Observer for Lines {
    fn observe(&self, event: &Event<'_>) {
        if let Event::HostFinished(result) = event {
            println!("{} on {}: {:?} {}", result.task.name, result.host, result.status, result.shown());
        }
    }
}

fn main() -> playbox::Result<ExitCode> {
    let mut setup = Setup::new(Surroundings::default())?;
    setup.settings().connection = "local".into();
    let playbooks = std::env::args().skip(1).collect();
    let mut project = setup.open(Options { playbooks, inventory: vec!["localhost,".into()], ..Options::default() })?;
    let playbooks = project.load()?;
    Ok(project.run(&playbooks, Arc::new(Lines), Cancel::new()).exit_code().into())
}
