//! Binaries and scripts, which are given the name of a file with their arguments. They need no Python.

use playbox_sdk::types::Effect;
use playbox_sdk::{Result, Task, fail, spelling};

use crate::arguments::{PythonBridge, PythonBridgeStyle};
use crate::{Ended, code, command};

/// Keeps a private folder for as long as the run lasts, and says of each name whether it is there.
const KEEPER: &str = r#"[ -O "$HOME/.cache" ] && [ -w "$HOME/.cache" ] && TMPDIR=$HOME/.cache
folder=$(mktemp -d "${TMPDIR:-/tmp}/playbox-modules.XXXXXX") || exit
trap 'rm -rf "$folder"' EXIT; trap exit TERM HUP PIPE
while read -r name; do [ -e "$folder/$name" ] && held=+ || held=-; printf '%s%s\000' $held "$folder/$name"; done"#;

const STORE: &str = r#"cat >"$0.$$" && chmod 700 "$0.$$" && mv "$0.$$" "$0""#;

/// The file loses its name before it gets the input. A pipe would not do: scripts read their arguments many times.
const LAUNCH: &str = r#"exec 8>"$0.$$" 9<"$0.$$" && rm "$0.$$" && cat >&8 && exec "$@" /dev/fd/9 8>&-"#;

pub fn run(module: &PythonBridge, effect: Effect) -> Result<Ended> {
    let shell = |script: &str, effect| command(vec!["/bin/sh".into(), "-c".into(), script.into()], effect);
    let answer = shell(KEEPER, Effect::Observes).consult(format!("{}\n", module.digest).as_bytes())?;
    let text = answer.stdout_text();
    let Some((held, path)) = text.split_at_checked(1) else {
        fail!("cannot make a folder for the module: {}", answer.stderr_text().trim())
    };
    let mut launch =
        shell(LAUNCH, effect).argument(path).arguments(&module.interpreter).stdin(spelling::bytes(&module.input));
    if !matches!(module.style, PythonBridgeStyle::Embedded) {
        if held == "-" {
            Task::default().require(&shell(STORE, Effect::Observes).argument(path).stdin(code()?))?;
        }
        launch = launch.argument(path);
    }
    let output = launch.output()?;
    Ok(Ended { status: output.status, stdout: output.stdout_text().into(), stderr: output.stderr_text().into() })
}
