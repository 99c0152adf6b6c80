//! The task's switches with `rsync_opts` laid over them, and the rules that exclude files.

use playbox_sdk::files::Mode;
use playbox_sdk::pattern::{self, Pattern};
use playbox_sdk::{Result, fail};

use crate::arguments::Transfer;

/// Options about output and about how bytes travel.
const IDLE: &str = "--no-motd -v --verbose -q --quiet -z --compress --compress-level --progress --stats -h --human-readable \
    -i --itemize-changes --partial -P -W --whole-file --timeout --contimeout --delay-updates --protect-args -s --force";

#[derive(Default)]
pub struct Options {
    pub recursive: bool,
    pub folders: bool,
    pub links: bool,
    pub modes: bool,
    pub times: bool,
    pub folder_times: bool,
    pub owners: bool,
    pub groups: bool,
    pub numeric: bool,
    pub delete: bool,
    pub delete_excluded: bool,
    pub only_existing: bool,
    pub only_missing: bool,
    pub keep_newer: bool,
    pub size_only: bool,
    checksum: bool,
    pub owner: Option<String>,
    pub group: Option<String>,
    /// Each for folders, for files, or for both.
    pub mode_changes: Vec<(Option<bool>, Mode)>,
    /// Each with whether it includes.
    rules: Vec<(bool, Pattern)>,
}

impl Options {
    pub fn new(transfer: &Transfer) -> Result<Self> {
        let switch = |given: Option<bool>| given.unwrap_or(transfer.archive);
        let mut options = Self {
            recursive: switch(transfer.recursive),
            folders: transfer.dirs,
            links: switch(transfer.links),
            modes: switch(transfer.perms),
            times: switch(transfer.times),
            folder_times: true,
            owners: switch(transfer.owner),
            groups: switch(transfer.group),
            delete: transfer.delete,
            only_existing: transfer.existing_only,
            checksum: transfer.checksum,
            ..Self::default()
        };
        // Ansible hands the options to a shell-like splitter, so one may be quoted or hold two words.
        let mut words = playbox_sdk::process::split("rsync_opts", &transfer.rsync_opts.join(" "))?.into_iter();
        while let Some(word) = words.next() {
            match word.split_once('=') {
                Some((name, value)) => options.set(name, value)?,
                None if ["--exclude", "--include", "--chmod", "--chown"].contains(&word.as_str()) => {
                    options.set(&word, &words.next().unwrap_or_default())?;
                }
                None => options.set(&word, "")?,
            }
        }
        if options.delete && !options.recursive && !options.folders {
            fail!(parameter: "delete", "delete needs recursive or dirs");
        }
        Ok(options)
    }

    fn set(&mut self, name: &str, value: &str) -> Result {
        match name {
            "--exclude" | "--include" => self.rules.push((name == "--include", rule(value))),
            "--chmod" => {
                for change in value.split(',') {
                    let folders = change.starts_with(['D', 'F']).then(|| change.starts_with('D'));
                    self.mode_changes
                        .push((folders, Mode::parse("rsync_opts", &change[usize::from(folders.is_some())..])?));
                }
            }
            "--chown" => {
                let (owner, group) = value.split_once(':').unwrap_or((value, ""));
                [self.owner, self.group] = [owner, group].map(|name| (!name.is_empty()).then(|| name.to_owned()));
            }
            "--delete" | "--delete-after" | "--delete-before" | "--delete-during" | "--del" => self.delete = true,
            "--delete-excluded" => (self.delete, self.delete_excluded) = (true, true),
            "--ignore-existing" => self.only_missing = true,
            "--update" | "-u" => self.keep_newer = true,
            "--size-only" => self.size_only = true,
            "--checksum" | "-c" => self.checksum = true,
            "--omit-dir-times" | "-O" => self.folder_times = false,
            "--numeric-ids" => self.numeric = true,
            "--no-perms" | "--no-p" => self.modes = false,
            "--no-times" | "--no-t" => self.times = false,
            "--no-owner" | "--no-o" => self.owners = false,
            "--no-group" | "--no-g" => self.groups = false,
            _ if IDLE.split(' ').any(|idle| idle == name) => {}
            _ => fail!(parameter: "rsync_opts", "playbox does not support the rsync option {name}"),
        }
        Ok(())
    }

    /// Where times are not copied they tell nothing, and `rsync` would send every file each time.
    pub fn by_content(&self) -> bool {
        self.checksum || !self.times && !self.size_only
    }

    /// Whether the first rule that matches each name excludes it. A folder's name ends in a slash.
    pub fn excluded(&self, names: &[String]) -> Result<Vec<bool>> {
        let mut excluded = vec![false; names.len()];
        for (includes, pattern) in self.rules.iter().rev() {
            let matched = excluded.iter_mut().zip(pattern.matching(names)?).filter(|(_, matched)| *matched);
            matched.for_each(|(excluded, _)| *excluded = !includes);
        }
        Ok(excluded)
    }
}

/// A first slash ties a rule to the top, and a last one to folders. `**` crosses slashes, and `*` does not.
fn rule(text: &str) -> Pattern {
    let (start, text) = text.strip_prefix('/').map_or((r"(?s)(?:\A|/)", text), |rest| (r"(?s)\A", rest));
    let (end, mut text) = match (text.strip_suffix("/***"), text.strip_suffix('/')) {
        (Some(rest), _) => ("/", rest),
        (_, Some(rest)) => (r"/\Z", rest),
        _ => (r"(?<!/)/?\Z", text),
    };
    let mut source = start.to_owned();
    while let Some(first) = text.chars().next() {
        let class = text.strip_prefix('[').and_then(|rest| rest.split_once(']')).filter(|(class, _)| !class.is_empty());
        let (piece, length) = match (first, class) {
            ('*', _) if text.starts_with("**") => (".*".to_owned(), 2),
            ('*', _) => ("[^/]*".to_owned(), 1),
            ('?', _) => ("[^/]".to_owned(), 1),
            (_, Some((class, _))) => {
                (class.strip_prefix('!').map_or(format!("[{class}]"), |rest| format!("[^{rest}]")), class.len() + 2)
            }
            _ => (pattern::escape(&text[..first.len_utf8()]), first.len_utf8()),
        };
        source += &piece;
        text = &text[length..];
    }
    Pattern::of("rsync_opts", source + end)
}
