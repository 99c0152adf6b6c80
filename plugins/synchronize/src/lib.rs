//! `synchronize`: running `rsync`, and reading what it did.

mod ends;
mod options;

use playbox_sdk::process::{self, Command};
use playbox_sdk::types::ErrorKind;
use playbox_sdk::{Result, Task, fail, relay, spelling};

use arguments::Synchronize;
use ends::Ends;
use options::Extras;

playbox_sdk::modules! { synchronize => synchronize }

/// Begins each line that is about a file, as in Ansible, whose `cmd` shows it.
const MARK: &str = "<<CHANGED>>";

/// What a shell gives for a program that it cannot find.
const NOT_FOUND: i32 = 127;

fn synchronize(task: &mut Task, arguments: Synchronize) -> Result {
    let (route, extras) = (relay::describe(), Extras::read(&arguments)?);
    let ends = Ends::new(&arguments, &route, &extras)?;
    let program = route.rsync.as_deref().map_or("rsync".to_owned(), relay::expand);
    let command = Command { effect: task.effect(), ..Command::observing(&program) }
        .arguments(options::switches(&arguments, task.check))
        .arguments(ends.options)
        .arguments(extras.words)
        .flag("--partial", arguments.partial)
        .arguments(options::links(&arguments, &ends.dest)?)
        .flag("--blocking-io", ends.shell.is_some())
        .arguments([format!("--out-format={MARK}%i %n%L"), ends.source, ends.dest]);
    task.set("cmd", process::join(&command.arguments));

    let output = match relay::run(&command, ends.shell.as_ref()) {
        Err(error) if error.kind == ErrorKind::NotFound => {
            let origin = task.delegate.clone().unwrap_or("the controller".to_owned());
            task.set("rc", error.code);
            fail!("synchronize needs rsync at both ends, and {origin} lacks it. {}", error.message);
        }
        output => output?,
    };
    task.set("rc", output.status);
    let (printed, errors) = (spelling::into_text(output.stdout), spelling::into_text(output.stderr));
    match output.status {
        0 => report(task, &printed, arguments.link_dest.is_some_and(|folders| !folders.is_empty())),
        // `rsync` passes on the shell's status only if that ends in time.
        status if ends.shell.is_some() && (status == NOT_FOUND || is_missing(&errors)) => {
            fail!("synchronize needs rsync at both ends, and {} could not start it.\n{errors}", task.host)
        }
        _ => fail!("{errors}"),
    }
    Ok(())
}

/// In the words of dash and BusyBox, of bash, and of zsh.
fn is_missing(errors: &str) -> bool {
    ["rsync: not found", "rsync: command not found", "command not found: rsync"]
        .iter()
        .any(|words| errors.contains(words))
}

fn report(task: &mut Task, printed: &str, lists_all: bool) {
    let items = || printed.lines().filter_map(|line| Some(line.split_once(MARK)?.1));
    // An item is a letter for what was done, one for the kind of file, and then what differed, if anything.
    let differs = |item: &str| !item.starts_with(['.', 'h']) || item.chars().nth(2) != Some(' ');
    let all_linked = || items().next().is_some() && items().all(|item| item.starts_with('h'));
    task.changed = items().any(|item| !lists_all || differs(item)) || all_linked();
    let message = printed.replace(MARK, "");
    task.set_long_list("stdout_lines", message.split('\n').filter(|line| !line.is_empty()).map(Into::into));
    task.diff_prepared(message.as_str());
    task.set("msg", message);
}
