//! A user's SSH key pair.

use playbox_sdk::files::{self, Change, Content, Query, Write};
use playbox_sdk::process::Command;
use playbox_sdk::system::{self, User};
use playbox_sdk::{Result, Task, fail, path, spelling};

use crate::arguments::User as Arguments;
use crate::home::owned_by;

pub fn provide(task: &mut Task, arguments: &Arguments, user: &User) -> Result {
    let file = arguments.ssh_key_file.clone().unwrap_or_else(|| format!(".ssh/id_{}", arguments.ssh_key_type));
    let private = path::join(&user.home, &file);
    let public = format!("{private}.pub");
    let [home, existing @ ..] = files::inspect([&user.home, &private, &public].map(Query::new));
    if !file.starts_with('/') && home?.is_none() {
        task.missing(format!("User {} home directory does not exist", user.name))?;
    }
    let mut is_missing = true;
    for entry in existing {
        if let Some(entry) = entry? {
            if arguments.force {
                task.warn(format!("Overwriting existing ssh key file \"{}\"", entry.path));
            } else if is_missing {
                task.warn(format!("Found existing ssh key file \"{}\", which is kept without `force`", entry.path));
            }
            is_missing = false;
        }
    }
    if is_missing || arguments.force {
        task.change(|task| generate(task, arguments, user, &private))?;
    }

    task.set("ssh_key_file", private.as_str());
    // The folder is the user's, who could leave a link there to have root read out any file.
    let entry = Query::new(&public).content().inspect()?;
    if let Some(content) = entry.and_then(|entry| entry.content) {
        task.set("ssh_public_key", spelling::text(&content).trim());
        let output = Command::observing("ssh-keygen").arguments(["-l", "-f", "-"]).stdin(content).output()?;
        task.set(
            "ssh_fingerprint",
            if output.succeeded() { output.stdout_text() } else { output.stderr_text() }.trim(),
        );
    }
    Ok(())
}

/// The pair is made in private and then written into place, so that no planted link is followed.
fn generate(task: &mut Task, arguments: &Arguments, user: &User, private: &str) -> Result {
    let made = path::join(&files::scratch()?, "key");
    let default_comment = || format!("ansible-generated on {}", system::identify().node_name);
    let command = Command::changing("ssh-keygen")
        .arguments(["-q", "-t", &arguments.ssh_key_type, "-f", &made, "-C"])
        .argument(arguments.ssh_key_comment.clone().unwrap_or_else(default_comment))
        .option("-b", arguments.ssh_key_bits.filter(|bits| *bits > 0));
    task.require(&match arguments.ssh_key_passphrase.as_deref().unwrap_or_default() {
        "" => command.arguments(["-N", ""]),
        phrase if phrase.contains(['\n', '\r']) => fail!(parameter: "ssh_key_passphrase", "a passphrase is one line"),
        // With no terminal, it asks twice on its input.
        phrase => command
            .variable("SSH_ASKPASS_REQUIRE", "never")
            .stdin(spelling::into_bytes(format!("{phrase}\n{phrase}\n"))),
    })?;
    let install = |suffix: &str, mode| {
        let content = Content::File(format!("{made}{suffix}"));
        Change::Write(Write::new(format!("{private}{suffix}"), content, owned_by(user, Some(mode))))
    };
    let folder = Change::MakeDirectory((path::parent(private).to_owned(), owned_by(user, Some(0o700))));
    task.apply([folder, install("", 0o600), install(".pub", 0o644)])
}
