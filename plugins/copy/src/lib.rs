//! `copy`, `template` and `assemble`.

mod assemble;
mod item;
mod single;
mod tree;

use playbox_sdk::arguments::FileAttributes;
use playbox_sdk::files::{self, Entry, Mode, Wanted, Writing};
use playbox_sdk::sources::{MemberKind, Source};
use playbox_sdk::{Result, Task, Value, fail, path, python, spelling};

use item::Item;
use single::Origin;

playbox_sdk::modules! { copy => copy, template => template, assemble => assemble::assemble }

/// Where things go, and how.
#[derive(Clone)]
struct Job {
    dest: String,
    force: bool,
    checksum: Option<String>,
    /// Files take the mode of their source.
    preserve: bool,
    /// A link at `dest` counts as the file that it leads to, but is replaced and not written through.
    sees_through_link: bool,
    /// The result says so when something that is already there is left alone.
    reports_kept: bool,
    /// The result has what the validating program said, even if that accepts the file.
    reports_validation: bool,
    writing: Writing,
    /// For the folders that are made.
    folders: Wanted,
}

impl Job {
    fn new(placement: arguments::Placement, mut attributes: FileAttributes) -> Result<Self> {
        if placement.dest.is_empty() {
            fail!(parameter: "dest", "dest is required");
        }
        let preserve = attributes.mode.take_if(|mode| mode == "preserve").is_some();
        let wanted = Wanted::new(&attributes)?;
        let mode = placement.directory_mode.filter(|mode| !mode.is_empty());
        let mode = mode.map(|mode| Mode::parse("directory_mode", &mode)).transpose()?;
        // A folder that is immutable or append-only could not be filled.
        let inode_flags = wanted.inode_flags.clone().filter(|flags| !flags.contains(['i', 'a']));
        let folders = Wanted { mode, inode_flags, ..wanted.clone() };
        let writing = Writing::new(wanted, placement.backup, placement.validate.as_deref())?;
        Ok(Self {
            dest: placement.dest,
            force: placement.force,
            // Ansible's action takes whatever is false for none.
            checksum: placement
                .checksum
                .filter(|checksum| !["", "False", "0", "[]", "{}"].contains(&checksum.as_str())),
            preserve,
            sees_through_link: false,
            reports_kept: false,
            reports_validation: false,
            writing: Writing { follow: placement.follow, ..writing },
            folders,
        })
    }

    /// Ends a task that leaves `existing` alone, since `force` is off.
    fn keep(&self, task: &mut Task, existing: &Entry) {
        if self.reports_kept {
            task.set("msg", "file already exists");
            task.set_file(existing);
        }
    }

    /// Fails unless the folder of `dest`, which is missing, can be made. In check mode, an earlier task may make it.
    fn approach(&self, task: &mut Task) -> Result {
        files::require_way(task, &self.dest)?;
        match (self.dest.ends_with('/'), task.check) {
            (false, false) => {
                fail!(parameter: "dest", "Destination directory {} does not exist", path::parent(&self.dest))
            }
            (true, true) if self.reports_kept => {
                task.set("msg", format!("dest directory {} would be created", path::trim(&self.dest)));
            }
            _ => {}
        }
        Ok(())
    }
}

fn copy(task: &mut Task, arguments: arguments::Copy) -> Result {
    let job = Job::new(arguments.placement, arguments.file_attributes)?;
    let source = match (arguments.src, arguments.content) {
        (Some(source), _) => source,
        (None, None) => fail!("src (or content) is required"),
        (None, Some(content)) => return single::copy(task, &job, None, Origin::Known(Item::from_bytes(text(content)))),
    };
    if arguments.remote_src {
        task.set("src", source.as_str());
        let origin = Origin::Remote { path: &source, follow: arguments.local_follow == Some(true) };
        return single::copy(task, &Job { reports_kept: true, ..job }, Some(path::name(&source)), origin);
    }
    let described = Source::of("src").describe(arguments.local_follow != Some(false))?;
    task.set("src", [path::trim(&described.path), if source.ends_with('/') { "/" } else { "" }].concat());
    let item = |member| Item::from_member(&described.path, member);
    let mut items: Vec<Item> = described.members.into_iter().map(item).collect();
    match items[0].kind {
        MemberKind::Directory => tree::copy_local(task, &job, &source, &items),
        _ => single::copy(task, &job, Some(path::name(&source)), Origin::Known(items.swap_remove(0))),
    }
}

fn template(task: &mut Task, arguments: arguments::Template) -> Result {
    let job = Job::new(arguments.placement, arguments.file_attributes)?;
    let mut described = Source::of("src").describe(true)?;
    let item = Item::from_member(&described.path, described.members.swap_remove(0));
    task.set("src", described.path);
    single::copy(task, &job, Some(path::name(&arguments.src)), Origin::Known(item))
}

fn text(content: Value) -> Vec<u8> {
    match content {
        Value::String(text) => spelling::into_bytes(text),
        Value::Bool(true) => "True".into(),
        Value::Bool(false) => "False".into(),
        other => python::json(&other).into_bytes(),
    }
}
