//! `script`: sends a file over the shell's input, runs it and removes it, in one command.

use playbox_sdk::process::quote;
use playbox_sdk::sources::{MemberKind, Source};
use playbox_sdk::{Result, Task, env, fail, path};

use crate::arguments::Script as Arguments;
use crate::{POSIX_SHELL, ask, execute, split_program};

/// Reads the script's name and its command from one line each, so that neither they nor the task's
/// environment show in a list of processes, and then the script. It passes over folders that are read-only or
/// full, and unless an interpreter is named, those mounted `noexec`. The engine sets the `playbox_` variables.
const RUNNER: &str = r#"IFS= read -r name; IFS= read -r line; read -r size test; newline='
'
[ -z "$playbox_remote_tmp" ] || (umask 077; mkdir -p "$playbox_remote_tmp") 2>/dev/null
bases=$playbox_remote_tmp:$TMPDIR:${playbox_system_tmpdirs:-/tmp}:$HOME:/var/tmp:/dev/shm:
while :; do
  [ -n "$bases" ] || { echo 'There is no folder in which a script can be saved and run' >&2; exit 126; }
  base=${bases%%:*} bases=${bases#*:}
  case $base in '') continue ;; /*) ;; *) base=$PWD/$base ;; esac
  folder=$(mktemp -d "$base/.playbox-script.XXXXXX" 2>/dev/null) || continue
  file=$folder/$name
  printf "%${size}s" '' 2>/dev/null >"$file" && chmod 700 "$file" && [ "$test" "$file" ] && break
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
    let interpreter = arguments.executable.unwrap_or_default();
    let command = quote(&format!("{interpreter} \"$0\"{rest}")).into_owned();
    line += &format!("eval \"set -- ${{playbox_shell:-/bin/sh}}\"\n\"$@\" -c {command} \"$file\"");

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
    let (content, test) = (source.file("").read()?, if interpreter.is_empty() { "-x" } else { "-r" });
    let heading = format!("{name}\n{line}\n{} {test}\n", content.len() + 1);
    let input = [playbox_sdk::spelling::into_bytes(heading), content].concat();
    execute(task, RUNNER, POSIX_SHELL, &input)
}

fn exists(path: &str) -> Result<bool> {
    let path = path.strip_prefix("~/").map_or_else(|| quote(path).into_owned(), |rest| format!("~/{}", quote(rest)));
    Ok(ask(&format!("test -e {path}"))?.succeeded())
}
