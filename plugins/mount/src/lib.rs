//! `mount`: a file system, and its line in `fstab`.

mod facts;
mod sources;
mod table;

use playbox_sdk::files::{self, Attributes, Change, Content, Entry, Query, TextFile, Wanted, Write, Writing};
use playbox_sdk::process::Command;
use playbox_sdk::{Result, Task, fail, path, spelling};

use crate::arguments::{Mount as Arguments, MountState as State};
use crate::table::Line;

playbox_sdk::modules! { mount => mount, mount_facts => facts::mount_facts }

fn mount(task: &mut Task, arguments: Arguments) -> Result {
    let options = options(task, &arguments);
    report(task, &arguments, &options);
    let host = Host::observe(&arguments)?;
    match arguments.state {
        State::Present | State::AbsentFromFstab => host.edit(task, &options).map(drop),
        State::Mounted => {
            let edited = host.edit(task, &options)?;
            let mounting = host.command().operands([&arguments.path]);
            let outcome = match host.source {
                Some(_) if host.binds_other(&options) => host.with_folder(task, &mounting),
                Some(_) if edited => host.remount(task, None),
                Some(_) => Ok(()),
                None => host.with_folder(task, &mounting),
            };
            if edited && outcome.is_err() {
                // A line that cannot be mounted may stop the next boot.
                let old = Write::new(&arguments.fstab, Content::Bytes(host.fstab.content.clone()), Attributes::NONE);
                task.undo(|task| task.apply([Change::Write(Write { follow: true, ..old })]))?;
            }
            outcome
        }
        State::Ephemeral => host.mount_briefly(task, &options),
        State::Remounted => host.remount(task, Some(options.as_str()).filter(|options| *options != "defaults")),
        State::Unmounted => host.unmount(task),
        State::Absent => {
            if host.edit(task, &options)? {
                host.unmount(task)?;
                if host.point.as_ref().is_some_and(Entry::is_directory) {
                    task.apply([Change::Remove(arguments.path.clone())])?;
                }
            }
            Ok(())
        }
    }
}

fn options(task: &mut Task, arguments: &Arguments) -> String {
    let options = arguments.opts.as_deref().filter(|options| !options.is_empty()).unwrap_or("defaults");
    if arguments.opts_no_log {
        task.mask(options);
    }
    let manual = options.split(',').any(|option| option == "noauto");
    if arguments.boot || manual { options.to_owned() } else { format!("{options},noauto") }
}

fn report(task: &mut Task, arguments: &Arguments, options: &str) {
    let given = [
        ("name", Some(arguments.path.as_str())),
        ("opts", Some(options)),
        ("dump", Some(&arguments.dump)),
        ("passno", Some(&arguments.passno)),
        ("fstab", Some(&arguments.fstab)),
        ("boot", Some(if arguments.boot { "yes" } else { "no" })),
        ("backup_file", Some("")),
        ("src", arguments.src.as_deref()),
        ("fstype", arguments.fstype.as_deref()),
    ];
    for (key, value) in given {
        value.into_iter().for_each(|value| task.set(key, value));
    }
}

/// The missing folders above a path, from the inside out.
fn missing_above(folder: &str) -> Vec<String> {
    let folder = path::normalize(folder);
    let above = std::iter::successors(Some(folder.as_str()), |inner| {
        Some(path::parent(inner)).filter(|outer| outer.len() < inner.len() && !outer.is_empty())
    });
    let queries: Vec<_> = above.skip(1).map(Query::new).collect();
    let answers = files::inspect_all(&queries);
    let missing = queries.into_iter().zip(answers).take_while(|(_, answer)| matches!(answer, Ok(None)));
    missing.map(|(query, _)| query.path).collect()
}

/// The machine as the task found it.
struct Host<'a> {
    arguments: &'a Arguments,
    fstab: TextFile,
    point: Option<Entry>,
    /// What is mounted there, if anything is.
    source: Option<String>,
    /// What `src` names, if that is a file or folder.
    origin: Option<Entry>,
}

impl<'a> Host<'a> {
    fn observe(arguments: &'a Arguments) -> Result<Self> {
        let origin = arguments.src.as_ref().filter(|source| source.starts_with('/')).unwrap_or(&arguments.path);
        let [fstab, mounts, point, origin] = files::inspect([
            TextFile::query(&arguments.fstab, &Wanted::default()),
            Query::new("/proc/self/mountinfo").content(),
            Query::new(&arguments.path).follow(true),
            Query::new(origin).follow(true),
        ]);
        // A share whose server is gone cannot be inspected, and must still be unmounted.
        let point = point.ok().flatten();
        let place = point.as_ref().map_or_else(|| path::normalize(&arguments.path), |entry| entry.path.clone());
        let mounts = mounts?.and_then(|entry| entry.content).unwrap_or_default();
        let source = table::mounted_source(&spelling::text(&mounts), &place);
        let fstab = match arguments.state {
            // These write no line, so they can do without the file.
            State::Ephemeral | State::Remounted | State::Unmounted => {
                fstab.ok().flatten().filter(|entry| entry.content.is_some())
            }
            _ => fstab?,
        };
        let fstab = TextFile::from_entry(&arguments.fstab, fstab)?;
        Ok(Self { arguments, fstab, point, source, origin: origin.ok().flatten() })
    }

    /// Whether the task binds a folder that the mount point does not show. No remount would change that.
    fn binds_other(&self, options: &str) -> bool {
        let mut words = options.split(',').chain(self.arguments.fstype.as_deref());
        let both = self.point.as_ref().zip(self.origin.as_ref());
        words.any(|word| matches!(word, "bind" | "rbind"))
            && both.is_some_and(|(point, origin)| !point.is_same_file(origin))
    }

    /// Sets or removes the line, and says whether that changed the file.
    fn edit(&self, task: &mut Task, options: &str) -> Result<bool> {
        let Arguments { path, src, fstype, dump, passno, .. } = self.arguments;
        let is_swap = path == "none" || fstype.as_deref() == Some("swap");
        let line = Line { path: path.clone(), source: src.clone().filter(|_| is_swap) };
        let mut lines = self.fstab.lines();
        match (self.arguments.state, src, fstype) {
            (State::Present | State::Mounted, Some(source), Some(kind)) => {
                let [dump, passno] = [dump, passno].map(|number| if number.is_empty() { "0" } else { number });
                let fields = [source, path, kind, options, dump, passno].map(str::to_owned);
                if fields.iter().any(String::is_empty) {
                    fail!("`src`, `path` and `fstype` cannot be empty");
                }
                line.set(&mut lines, &fields);
            }
            _ => line.remove(&mut lines),
        }
        let content = lines.to_bytes();
        let writing = Writing::new(Wanted::default(), self.arguments.backup, None)?;
        Ok(content != self.fstab.content && self.fstab.save(task, content, &writing)?.changed)
    }

    fn command(&self) -> Command {
        let table = &self.arguments.fstab;
        Command::changing("mount").option("-T", (table != "/etc/fstab").then_some(table))
    }

    fn run(&self, task: &mut Task, command: &Command, doing: &str) -> Result {
        let run = |_: &mut Task| match command.output()? {
            output if output.succeeded() => Ok(()),
            output => fail!("Error {doing} {}: {}{}", self.arguments.path, output.stdout_text(), output.stderr_text()),
        };
        task.change(run).map(drop)
    }

    /// Mounts, with a mount point and folders above it that stay only if that works.
    fn with_folder(&self, task: &mut Task, command: &Command) -> Result {
        let (path, make) = (&self.arguments.path, self.point.is_none() && !task.check);
        let above = if make { missing_above(path) } else { Vec::new() };
        if make {
            files::apply(&[Change::MakeDirectory((path.clone(), Attributes::NONE))])?;
        }
        let outcome = self.run(task, command, "mounting");
        if make && outcome.is_err() {
            files::apply(&[Change::Remove(path.clone())])?;
            if !above.is_empty() {
                // The grant lets these be made, but not removed. One that has come into use stays.
                Command::changing("rmdir").operands(above).output()?;
            }
        }
        outcome
    }

    fn unmount(&self, task: &mut Task) -> Result {
        match self.source {
            Some(_) => self.run(task, &Command::changing("umount").operands([&self.arguments.path]), "unmounting"),
            None => Ok(()),
        }
    }

    /// Whether the task or `fstab` says that this is a folder from elsewhere.
    fn is_bound(&self) -> bool {
        let listed = Line { path: self.arguments.path.clone(), source: None }.options(&self.fstab.lines());
        let mut options = self.arguments.opts.iter().chain(&listed).flat_map(|options| options.split(','));
        options.any(|option| matches!(option, "bind" | "rbind"))
    }

    /// Without `options`, those of `fstab` apply, and what cannot be remounted is mounted afresh.
    fn remount(&self, task: &mut Task, options: Option<&str>) -> Result {
        let path = [&self.arguments.path];
        // `mount` drops the `bind` of `fstab` here, and would give the options to the whole file system below.
        let manner = if self.is_bound() { "remount,bind" } else { "remount" };
        let all = options.map_or_else(|| manner.to_owned(), |options| format!("{manner},{options}"));
        match self.run(task, &self.command().option("-o", Some(all)).operands(path), "remounting") {
            Err(_) if options.is_none() && self.arguments.state != State::Ephemeral => {
                self.unmount(task)?;
                self.run(task, &self.command().operands(path), "mounting")
            }
            outcome => outcome,
        }
    }

    fn mount_briefly(&self, task: &mut Task, options: &str) -> Result {
        let Arguments { path, src, fstype, .. } = self.arguments;
        let (wanted, options) =
            (src.as_deref().unwrap_or_default(), Some(options).filter(|options| *options != "defaults"));
        let Some(source) = &self.source else {
            let command = Command::changing("mount").option("-t", fstype.as_ref()).option("-o", options);
            return self.with_folder(task, &command.operands([wanted, path]));
        };
        // The kernel names a device by its real path, and a bound folder only by its device.
        let is_same =
            |entry: Entry| entry.path == *source || self.point.as_ref().is_some_and(|point| point.is_same_file(&entry));
        if source != wanted && !Query::new(wanted).follow(true).inspect()?.is_some_and(is_same) {
            fail!(parameter: "src", "{path} is already mounted with a different source, {source}. Unmount it first");
        }
        self.remount(task, options)
    }
}
