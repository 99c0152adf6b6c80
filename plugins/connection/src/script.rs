//! `script`: sends a file over the shell's input, runs it and removes it, in one command.

use playbox_sdk::process::quote;
use playbox_sdk::sources::{MemberKind, Source};
use playbox_sdk::types::Effect;
use playbox_sdk::{Result, Task, env, fail, path};

use crate::arguments::Script as Arguments;
use crate::{report, shell, split_program};

/// Reads the script's name and its command from one line each, so that neither they nor the task's
/// environment show in a list of processes, and then the script. It passes over folders that are
/// read-only or mounted `noexec`.
const RUNNER: &str = r#"IFS= read -r name; IFS= read -r line; newline='
'
for base in "${TMPDIR:-/tmp}" "$HOME" /var/tmp /dev/shm ''; do
  [ -n "$base" ] || { echo 'There is no folder in which a script can be saved and run' >&2; exit 126; }
  folder=$(mktemp -d "$base/.playbox-script.XXXXXX" 2>/dev/null) || continue
  file=$folder/$name
  : >"$file" && chmod 700 "$file" && [ -x "$file" ] && break
  rm -rf "$folder"
done
trap 'rm -rf "$folder"' EXIT
trap 'exit 143' HUP INT PIPE TERM
cat >"$file" && (eval "line=$line" && eval "$line") </dev/null"#;

pub fn script(task: &mut Task, arguments: Arguments) -> Result {
    let given = |text: &Option<String>| text.clone().filter(|text| !text.is_empty());
    let (creates, removes) = (given(&arguments.creates), given(&arguments.removes));
    let reason = match (&creates, &removes) {
        (Some(path), _) if exists(path)? => Some(format!("{path} exists, matching creates option")),
        (_, Some(path)) if !exists(path)? => Some(format!("{path} does not exist, matching removes option")),
        _ => None,
    };
    if let Some(reason) = reason {
        task.skip(reason);
        return Ok(());
    }

    let mut line = String::new();
    for (name, value) in env::of_task() {
        line += &format!("export {} || exit\n", quote(&format!("{name}={value}")));
    }
    match given(&arguments.chdir) {
        Some(folder) if folder.starts_with('/') => line += &format!("cd {} || exit\n", quote(&folder)),
        Some(folder) => fail!(parameter: "chdir", "chdir {folder} must be an absolute path"),
        None => {}
    }
    let (program, rest) = split_program("cmd", &arguments.cmd)?;
    line += &format!("{} \"$file\"{rest}", arguments.executable.unwrap_or_default());

    let source = Source::of("cmd");
    if source.describe(true)?.members.first().is_none_or(|member| member.kind != MemberKind::File) {
        fail!(parameter: "cmd", "{program} is not a file");
    }
    if task.check {
        task.changed = creates.is_some() || removes.is_some();
        if !task.changed {
            task.skip("Check mode is not supported for this task.");
        }
        return Ok(());
    }
    let (name, line) = (path::name(&program).replace('\n', " "), quote(&line).replace('\n', "'\"$newline\"'"));
    let input = [format!("{name}\n{line}\n").into_bytes(), source.file("").read()?].concat();
    report(task, &shell(RUNNER, &input, Effect::Changes)?)
}

fn exists(path: &str) -> Result<bool> {
    let path = path.strip_prefix("~/").map_or_else(|| quote(path).into_owned(), |rest| format!("~/{}", quote(rest)));
    Ok(shell(&format!("test -e {path}"), &[], Effect::Observes)?.succeeded())
}
