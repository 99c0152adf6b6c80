//! Sets and removes variables in an environment file.

use playbox_sdk::files::{TextFile, Wanted, Writing};
use playbox_sdk::{Result, Task, Value, fail, process, spelling};

playbox_sdk::modules! { env_file => run }

fn run(task: &mut Task, arguments: arguments::EnvFile) -> Result {
    let file = TextFile::read(&arguments.path, &Wanted::default())?;
    let mut lines = file.lines();
    for (name, value) in &arguments.variables {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        if name.is_empty() || !name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_') {
            fail!(parameter: "variables", "`{name}` is not the name of a variable");
        } else if text.contains(['\n', '\r']) {
            fail!(parameter: "variables", "The value of {name} has a line break");
        }
        let start = format!("{name}=");
        let sets_it = |line: &[u8]| line.trim_ascii_start().starts_with(start.as_bytes());
        let mut found: Vec<usize> =
            (0..).zip(lines.iter()).filter(|(_, line)| sets_it(line)).map(|(at, _)| at).collect();
        if *value != Value::Null {
            let line = spelling::into_bytes(start + &process::quote(&text));
            // The last of several is the one that counts.
            match found.pop() {
                Some(last) => lines.set(last, &line),
                None => lines.push(&line),
            }
        }
        lines.remove(&found);
    }
    let wanted = if file.exists() { Wanted::default() } else { Wanted::mode(0o600) };
    file.save(task, lines.to_bytes(), &Writing { wanted, follow: true, ..Writing::default() }).map(drop)
}
