//! Fetches ansible-core and pure Python libraries as wheels, and pins them in `playbox.lock`.

mod index;
mod marker;
mod requirement;
mod resolve;
mod store;
mod wanted;
mod wheel;

use std::path::{Path, PathBuf};

use playbox_sandbox::{LOCK_FILE, Libraries, Pins};
use playbox_value::{Error, ErrorKind, Result};

use super::{Job, Kind, failed};
use crate::LockFile;
use crate::outside::Outside;
use index::Index;
use requirement::Requirement;
use resolve::{Choice, Choices, Earlier, Need};
use store::Store;

const ANSIBLE_CORE: &str = "ansible-core>=2.21,<2.22";
const COLLECTIONS: &str = "ansible_collections";

/// The folders of the roles and collections whose Python is to run.
#[derive(Default)]
pub struct Users {
    pub roles: Vec<PathBuf>,
    pub collections: Vec<PathBuf>,
}

impl Users {
    /// All that the current folder's playbooks could use.
    fn all(job: &Job) -> Self {
        let within = |folders: &[PathBuf], own: &str, pattern: &str| {
            let folders = [Path::new(own)].into_iter().chain(folders.iter().map(PathBuf::as_path));
            let above =
                folders.map(|folder| folder.parent().filter(|_| folder.ends_with(COLLECTIONS)).unwrap_or(folder));
            above.flat_map(|folder| job.controller.glob(&folder.join(pattern))).collect()
        };
        Self {
            roles: within(&job.settings.roles_path, "roles", "*"),
            collections: within(&job.settings.collections_path, "collections", &format!("{COLLECTIONS}/*/*")),
        }
    }

    fn hold_python(&self, job: &Job) -> bool {
        let inner = ["", "playbooks"].map(Path::new).into_iter().chain(self.collections.iter().map(PathBuf::as_path));
        let inner: Vec<_> =
            inner.flat_map(|folder| [vec![folder.into()], job.controller.glob(&folder.join("roles/*"))]).collect();
        self.roles.iter().chain(inner.iter().flatten()).any(|folder| wanted::holds_python(job, folder))
    }
}

/// For `playbox install` alone, or with `--type python`.
pub fn install(job: &Job, outside: &Outside) -> Result<()> {
    if !update(job, outside, &Users::all(job), &job.order.names)? {
        job.context.say("There is nothing to install.");
    }
    Ok(())
}

/// After roles and collections. They are of use without their Python, so only a wrong digest is an error.
pub fn install_for(job: &Job, outside: &Outside, users: &Users) -> Result<()> {
    match update(job, outside, users, &[]) {
        Err(error) if error.kind == ErrorKind::Denied => Err(error),
        Err(error) => {
            let error = error.context("the Python libraries are not installed");
            job.context.warn(error.with_hint("Python modules and plugins need them: try `playbox install` later"));
            Ok(())
        }
        Ok(_) => Ok(()),
    }
}

/// Returns whether anything is wanted.
fn update(job: &Job, outside: &Outside, users: &Users, names: &[String]) -> Result<bool> {
    let folder = std::path::absolute(".").map_err(failed("cannot find", Path::new(".")))?;
    let mut file = LockFile::open(outside, &folder)?;
    let before = file.lock.libraries.clone();
    let named = named(&before, names)?;
    let as_need = |text: &String| Ok(Need { requirement: Requirement::parse(text)?, by: "you".into() });
    let own: Vec<Need> = named.iter().map(as_need).collect::<Result<_>>()?;

    let is_asked = job.order.only == Some(Kind::Python);
    let lacks_core = !playbox_python::has_own_ansible(job.controller);
    let wants_core = lacks_core && (is_asked || !before.is_empty() || users.hold_python(job));
    if !wants_core && own.is_empty() && before.wheels.is_empty() {
        return Ok(false);
    }

    let pins: Pins = before.wheels.clone().into_iter().chain(before.without_ansible.clone()).collect();
    let mut store = Store::new(outside, Index::configured(outside, !job.order.ignore_certs)?, pins.clone());
    // An upgrade of collections leaves the libraries as they are.
    let is_upgrade = job.order.upgrade && job.order.is_for_python();
    let earlier = if is_upgrade { Earlier::default() } else { earlier(&pins, &before, names)? };
    let chosen = match wants_core {
        true => choose_all(job, &mut store, &earlier, &own, users, &before)?,
        false => resolve::choose(&mut store, &earlier, &own, job.order.pre)??,
    };
    refuse_compiled(&own, &chosen)?;

    file.lock.libraries = pinned(Libraries { named, ..before.clone() }, &own, &chosen, wants_core)?;
    if file.lock.libraries != before {
        file.save()?;
    }
    report(job, &chosen, |file| store.fetched.iter().any(|fetched| fetched == file) || !pins.contains_key(file));
    Ok(true)
}

/// What the lock names, with a library that is named again in its new wording.
fn named(before: &Libraries, names: &[String]) -> Result<Vec<String>> {
    let mut named = std::collections::BTreeMap::new();
    for text in before.named.iter().chain(names) {
        named.insert(Requirement::parse(text)?.name, text.clone());
    }
    Ok(named.into_values().collect())
}

fn earlier(pins: &Pins, before: &Libraries, names: &[String]) -> Result<Earlier> {
    let read = |file: &String| store::name_of(file).map(|name| (name.library, (name.version, file.clone())));
    // A library that is named now is looked up again.
    let left_out = if names.is_empty() { before.left_out.clone() } else { Vec::new() };
    Ok(Earlier { wheels: pins.keys().map(read).collect::<Result<_>>()?, left_out })
}

/// With ansible-core and the collections' requirements. One of those that cannot be met is passed over.
fn choose_all(
    job: &Job,
    store: &mut Store,
    earlier: &Earlier,
    own: &[Need],
    users: &Users,
    before: &Libraries,
) -> Result<Choices> {
    let mut roots = own.to_vec();
    if own.iter().all(|need| need.requirement.name != "ansible-core") {
        roots.push(Need { requirement: Requirement::parse(ANSIBLE_CORE)?, by: "playbox".into() });
    }
    let collections = users.collections.iter().filter(|folder| wanted::holds_python(job, folder));
    let mut others: Vec<Need> = collections.flat_map(|folder| wanted::of_collection(job, folder)).collect();
    // What was pinned for collections that are not in sight now.
    for file in before.without_ansible.keys() {
        others.push(Need { requirement: Requirement::any(&store::name_of(file)?.library), by: LOCK_FILE.into() });
    }
    let mut choose = |roots: &[Need]| resolve::choose(store, earlier, roots, job.order.pre);
    if let Ok(chosen) = choose(&[&roots[..], &others[..]].concat())? {
        return Ok(chosen);
    }
    let mut chosen = choose(&roots)??;
    for need in others {
        roots.push(need.clone());
        match choose(&roots)? {
            Ok(more) => chosen = more,
            Err(error) => {
                job.context.warn(error.context(format!("passing over `{}`", need.requirement)));
                roots.pop();
            }
        }
    }
    Ok(chosen)
}

fn refuse_compiled(own: &[Need], chosen: &Choices) -> Result<()> {
    let mut names = own.iter().map(|need| &need.requirement.name);
    names.find(|name| matches!(chosen.get(*name), Some(Choice::LeftOut))).map_or(Ok(()), |name| {
        Err(Error::new(format!("the Python library {name} has no pure wheel, so the sandbox cannot use it"))
            .with_hint("a module that needs it runs with `--allow-python`, or if the lock's `python` list has it"))
    })
}

/// Unless `is_whole`, what is pinned for controllers without ansible-core stays.
fn pinned(mut libraries: Libraries, own: &[Need], chosen: &Choices, is_whole: bool) -> Result<Libraries> {
    let for_user = resolve::needs(own, chosen);
    libraries.wheels.clear();
    for (file, digest) in std::mem::take(&mut libraries.without_ansible) {
        if !is_whole && !chosen.contains_key(&store::name_of(&file)?.library) {
            libraries.without_ansible.insert(file, digest);
        }
    }
    libraries.left_out.retain(|name| !chosen.contains_key(name));
    for (name, choice) in chosen {
        let pins = if for_user.contains_key(name) { &mut libraries.wheels } else { &mut libraries.without_ansible };
        match choice {
            Choice::Wheel(wheel) => drop(pins.insert(wheel.file.clone(), wheel.digest.clone())),
            Choice::LeftOut => libraries.left_out.push(name.clone()),
        }
    }
    libraries.left_out.sort();
    if libraries.wheels.is_empty() && libraries.without_ansible.is_empty() {
        libraries.left_out.clear();
    }
    Ok(libraries)
}

fn report(job: &Job, chosen: &Choices, is_new: impl Fn(&str) -> bool) {
    let (mut is_unchanged, mut left_out) = (true, Vec::new());
    for (name, choice) in chosen {
        match choice {
            Choice::Wheel(wheel) if is_new(&wheel.file) => {
                is_unchanged = false;
                job.context.say(&format!("Installed the Python library {} ({})", wheel.library, wheel.version));
            }
            Choice::Wheel(_) => {}
            Choice::LeftOut => left_out.push(name.as_str()),
        }
    }
    if is_unchanged {
        job.context.say("The Python libraries are already installed");
    }
    if !left_out.is_empty() {
        job.context.say(&format!("Left out, for lack of a pure wheel: {}", left_out.join(", ")));
    }
}
