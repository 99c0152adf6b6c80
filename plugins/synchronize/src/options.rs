//! The task's parameters as options of `rsync`.

use playbox_sdk::{Result, fail, path, process, relay};

use crate::arguments::Synchronize;

/// The short options that take a value, which may follow them in the same word.
const VALUED: [char; 6] = ['e', 'f', 'B', 'M', 'T', '@'];

/// `rsync_path` and `rsync_opts`, and what they say about the way to the other end.
pub struct Extras {
    pub words: Vec<String>,
    pub name_a_shell: bool,
    pub rsync_path: Option<String>,
}

impl Extras {
    pub fn read(arguments: &Synchronize) -> Result<Self> {
        // As in Ansible, one option may be quoted or hold several words.
        let mut words = process::split("rsync_opts", &arguments.rsync_opts.join(" "))?;
        let given = arguments.rsync_path.as_ref().filter(|text| !text.is_empty());
        words.splice(..0, given.map(|text| format!("--rsync-path={text}")));
        let (mut name_a_shell, mut rsync_path) = (false, None);
        let mut rest = words.iter();
        while let Some(word) = rest.next() {
            let (name, value) = word.split_once('=').map_or((word.as_str(), None), |(name, value)| (name, Some(value)));
            match name {
                "--rsh" => name_a_shell = true,
                "--rsync-path" => rsync_path = value.map(str::to_owned).or_else(|| rest.next().cloned()),
                "--filter" | "--exclude" | "--include" if value.is_none() => drop(rest.next()),
                _ if name.starts_with('-') && !name.starts_with("--") => {
                    let valued = word.find(VALUED).map_or("", |start| &word[start..]);
                    name_a_shell |= valued.starts_with('e');
                    if valued.len() == 1 {
                        rest.next();
                    }
                }
                _ => {}
            }
        }
        Ok(Self { words, name_a_shell, rsync_path })
    }
}

pub fn switches(arguments: &Synchronize, check: bool) -> Vec<String> {
    let timeout = format!("--timeout={}", arguments.rsync_timeout);
    let plain = [
        ("--delay-updates", arguments.delay_updates),
        // Ansible ties the reading of `.rsync-filter` to this parameter.
        ("-F", arguments.delay_updates),
        ("--compress", arguments.compress),
        (timeout.as_str(), arguments.rsync_timeout != 0),
        ("--dry-run", check),
        ("--delete-after", arguments.delete),
        ("--existing", arguments.existing_only),
        ("--checksum", arguments.checksum),
        ("--copy-links", arguments.copy_links),
        ("--archive", arguments.archive),
    ];
    let mut words: Vec<_> = plain.iter().filter(|(_, wanted)| *wanted).map(|(word, _)| (*word).to_owned()).collect();
    let implied = [
        ("recursive", arguments.recursive),
        ("links", arguments.links),
        ("perms", arguments.perms),
        ("times", arguments.times),
        ("owner", arguments.owner),
        ("group", arguments.group),
    ];
    let otherwise = implied.iter().filter(|(_, wanted)| *wanted == Some(!arguments.archive));
    words.extend(otherwise.map(|(name, _)| format!("--{}{name}", if arguments.archive { "no-" } else { "" })));
    words.extend(arguments.dirs.then(|| "--dirs".to_owned()));
    words
}

/// Only with `-vv` does `rsync` list a file that it links to one in `link_dest`.
pub fn links(arguments: &Synchronize, dest: &str) -> Result<Vec<String>> {
    let mut words = Vec::new();
    for folder in arguments.link_dest.iter().flatten() {
        let folder = path::normalize(&relay::locate(folder, false));
        if dest.starts_with('/') && path::below(&folder, path::parent(&path::normalize(dest))).is_some() {
            fail!(parameter: "link_dest", "Hardlinking into a subdirectory of the source would cause recursion: {folder} holds {dest}");
        }
        if words.is_empty() {
            words.extend(["-H", "-vv"].map(str::to_owned));
        }
        words.push(format!("--link-dest={folder}"));
    }
    Ok(words)
}
