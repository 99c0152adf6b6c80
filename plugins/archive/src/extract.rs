//! Planning what makes a folder match an archive.

use std::collections::{HashMap, HashSet};

use playbox_sdk::archives::Member;
use playbox_sdk::files::{
    self, Attributes, Change, Content, Entry, Kind, Link, Mode, Node, Owners, Plan, Update, Wanted, Writing,
};
use playbox_sdk::types::{Algorithm, Timestamp};
use playbox_sdk::{Result, fail, path, system};

use crate::options::Options;

/// One path below the destination.
struct Target {
    below: String,
    /// A member and its number, unless this is a folder that the archive only implies.
    member: Option<(u32, Member)>,
}

struct Extraction<'a> {
    plan: &'a mut Plan,
    dest: &'a str,
    options: &'a Options,
    given: &'a Wanted,
    /// The bits that members' modes lose.
    mask: u32,
    owners: Option<Owners>,
    /// The inode of each file that stays as it is, for the hard links to it.
    kept: HashMap<String, Entry>,
    /// Where each folder that exists really is, with its links resolved.
    places: HashMap<String, String>,
    /// A new folder gets its mode and time last, since filling it needs the one and changes the other.
    last: Vec<Change>,
    /// The times of the folders that exist, which `tar` sets if it unpacks anything.
    dates: Vec<Change>,
    /// The folders that exist, and whose new mode would keep their owner from filling them.
    closing: Vec<(String, Entry, Wanted)>,
    /// Who unpacks a tar archive.
    uid: Option<u32>,
}

/// Gives the names of what is written.
pub fn plan(
    plan: &mut Plan,
    dest: &str,
    members: Vec<(u32, Member)>,
    options: &Options,
    given: &Wanted,
) -> Result<Vec<String>> {
    let uid = (!options.zip).then(|| system::identify().uid);
    let root = uid == Some(0);
    let mask = match options.whole_modes {
        _ if options.zip => 0o7000,
        Some(true) => 0,
        None if root => 0,
        _ => 0o7000 | files::umask(),
    };
    let named = members
        .iter()
        .filter(|_| !options.numeric_owner)
        .map(|(_, member)| (member.owner.as_deref(), member.group.as_deref()));
    let owners = (root && !options.own_owner).then(|| Owners::look_up(named));

    let targets = targets(members);
    let query = |target: &Target| {
        let kind = target.member.as_ref().map_or(Kind::Directory, |(_, member)| member.kind);
        given.query(&path::join(dest, &target.below)).follow(kind == Kind::Directory).checksum(Algorithm::Sha1)
    };
    let queries: Vec<_> = targets.iter().map(query).collect();
    let (kept, places, last, dates, closing) = Default::default();
    let mut extraction =
        Extraction { plan, dest, options, given, mask, owners, kept, places, last, dates, closing, uid };
    let mut written = Vec::new();
    for ((target, query), answer) in targets.into_iter().zip(&queries).zip(files::inspect_all(&queries)) {
        if extraction.add(&target, &query.path, answer?)? {
            written.push(target.below);
        }
    }
    if !extraction.plan.is_empty() || !extraction.closing.is_empty() {
        extraction.dates.into_iter().for_each(|change| extraction.plan.push(change));
    }
    extraction.last.into_iter().rev().for_each(|change| extraction.plan.push(change));
    for (path, entry, wanted) in extraction.closing.iter().rev() {
        extraction.plan.update(path, entry, wanted)?;
    }
    Ok(written)
}

/// Each path once, with its folders before it. Of two members with one name, the later counts.
fn targets(members: Vec<(u32, Member)>) -> Vec<Target> {
    let below = |member: &Member| match path::normalize(member.name.trim_start_matches('/')) {
        here if here == "." => String::new(),
        below => below,
    };
    let latest: HashMap<String, usize> =
        members.iter().enumerate().map(|(index, (_, member))| (below(member), index)).collect();
    let names: Vec<_> = members.iter().map(|(_, member)| below(member)).collect();
    let mut members: Vec<_> = members.into_iter().map(Some).collect();
    let (mut targets, mut seen) = (Vec::new(), HashSet::new());
    for (index, name) in names.iter().enumerate().filter(|(index, name)| latest[*name] == *index) {
        for folder in name.match_indices('/').map(|(end, _)| &name[..end]).filter(|&folder| seen.insert(folder)) {
            let member = latest
                .get(folder)
                .and_then(|&index| members[index].take_if(|(_, member)| member.kind == Kind::Directory));
            targets.push(Target { below: folder.to_owned(), member });
        }
        if let Some(member) = members[index].take() {
            seen.insert(name);
            // A member whose whole name is stripped is not unpacked, but `dest` gets the task's attributes for it.
            let member = Some(member).filter(|(_, member)| !member.name.is_empty());
            targets.push(Target { below: name.clone(), member });
        }
    }
    targets
}

impl Extraction<'_> {
    /// Says whether something new is put at `path`.
    fn add(&mut self, target: &Target, path: &str, existing: Option<Entry>) -> Result<bool> {
        let is_linked = existing.as_ref().is_some_and(|entry| entry.is_directory() && self.is_linked(target, entry));
        let Some((number, member)) = &target.member else {
            // Ansible gives the task's attributes to the folders at the top, even if they are only implied.
            let wanted = if target.below.contains('/') { Wanted::default() } else { self.given.clone() };
            return self.directory(path, existing, wanted);
        };
        let wanted = self.wanted(member);
        if member.kind == Kind::Directory {
            let is_kept = (self.options.keep_existing || self.options.keep_newer)
                && existing.as_ref().is_some_and(Entry::is_directory);
            // What a link leads to, such as /usr/lib for /lib, is not the archive's own folder.
            return self.directory(path, existing, if is_kept || is_linked { self.given.clone() } else { wanted });
        }
        if let Some(entry) = existing.as_ref().filter(|entry| self.is_spared(entry, member)) {
            self.plan.update(path, entry, self.given)?;
            self.kept.insert(path.to_owned(), entry.clone());
            return Ok(false);
        }
        let original = member.link_target.as_ref().map(|name| path::normalize(&[self.dest, "/", name].concat()));
        let is_right = |entry: &Entry| match (member.kind, &original) {
            (Kind::File, Some(original)) => self.kept.get(original).is_some_and(|kept| kept.is_same_file(entry)),
            (kind, _) => {
                (entry.kind, &entry.checksum, &entry.link_target, entry.special_device)
                    == (kind, &member.checksum, &member.link_target, member.special_device)
            }
        };
        match existing {
            Some(entry) if is_right(&entry) => {
                let same_second = entry.modified.seconds == member.modified || !entry.is_file();
                let modified = wanted.modified.filter(|_| !same_second);
                let accessed = modified.filter(|_| self.options.zip);
                self.plan.update(path, &entry, &Wanted { modified, accessed, ..wanted })?;
                self.kept.insert(path.to_owned(), entry);
                return Ok(false);
            }
            Some(entry) if entry.is_directory() || !matches!(member.kind, Kind::File | Kind::Symlink) => {
                self.plan.push(Change::Remove(path.to_owned()));
            }
            _ => {}
        }
        let path = path.to_owned();
        match (member.kind, original) {
            (Kind::File, None) => {
                // `unzip` dates the last read too, and `tar` does not.
                let wanted = Wanted { accessed: wanted.modified.filter(|_| self.options.zip), ..wanted };
                self.plan.write(&path, None, Content::Member(*number), &Writing { wanted, ..Writing::default() })
            }
            (Kind::File, Some(target)) => self.plan.push(Change::HardLink(Link { path, target })),
            (Kind::Symlink, _) => {
                self.plan.push(Change::Symlink(Link {
                    path: path.clone(),
                    target: member.link_target.clone().unwrap_or_default(),
                }));
                self.plan.own_link(&path, &wanted);
            }
            (kind, _) => {
                let (special_device, attributes) = (member.special_device, wanted.for_new(false, None));
                self.plan.push(Change::MakeNode(Node { path, kind, special_device, attributes }));
            }
        }
        Ok(true)
    }

    /// Whether a folder that exists is reached by a link in the target's own place.
    fn is_linked(&mut self, target: &Target, folder: &Entry) -> bool {
        let (parent, name) = target.below.rsplit_once('/').unwrap_or(("", &target.below));
        let own = path::join(self.places.get(parent).map_or(self.dest, String::as_str), name);
        self.places.insert(target.below.clone(), folder.path.clone());
        !name.is_empty() && own != folder.path
    }

    fn is_spared(&self, entry: &Entry, member: &Member) -> bool {
        self.options.keep_existing || self.options.keep_newer && entry.modified.seconds > member.modified
    }

    /// The task's attributes, above the member's.
    fn wanted(&self, member: &Member) -> Wanted {
        let own = member.mode & !self.mask;
        let mode = self
            .given
            .mode
            .as_ref()
            .map_or(own, |mode| mode.applied_to(own, member.kind == Kind::Directory, files::umask));
        let owners = self.owners.as_ref();
        let (owner, group) = (member.owner.as_deref(), member.group.as_deref());
        Wanted {
            mode: Some(Mode::Exact(mode)),
            owner: self.given.owner.clone().or_else(|| Some(owners?.user(owner, member.uid))),
            group: self.given.group.clone().or_else(|| Some(owners?.group(group, member.gid))),
            modified: (!self.options.touch).then_some(Timestamp { seconds: member.modified, nanoseconds: 0 }),
            ..self.given.clone()
        }
    }

    fn directory(&mut self, path: &str, existing: Option<Entry>, wanted: Wanted) -> Result<bool> {
        match existing {
            Some(entry) if entry.is_directory() => {
                if wanted.modified.is_some() && self.uid.is_some_and(|uid| uid == 0 || uid == entry.uid) {
                    let attributes = Attributes { modified: wanted.modified, ..Attributes::NONE };
                    self.dates.push(Change::Update(Update { path: path.to_owned(), attributes, follow: true }));
                }
                let wanted = Wanted { modified: None, ..wanted };
                match wanted.differences(&entry)?.mode {
                    Some(mode) if mode & 0o700 != 0o700 => self.closing.push((path.to_owned(), entry, wanted)),
                    _ => drop(self.plan.update(path, &entry, &wanted)?),
                }
                return Ok(false);
            }
            Some(_) if self.options.keep_existing => fail!("{path} is not a directory"),
            Some(_) => self.plan.push(Change::Remove(path.to_owned())),
            None => {}
        }
        let Attributes { mode, modified, .. } = wanted.for_new(true, None);
        self.plan.directory(path, None, &Wanted { mode: mode.map(|mode| Mode::Exact(mode | 0o700)), ..wanted })?;
        if mode.is_some() {
            let attributes =
                Attributes { mode, modified, accessed: modified.filter(|_| self.options.zip), ..Attributes::NONE };
            self.last.push(Change::Update(Update { path: path.to_owned(), attributes, follow: false }));
        }
        Ok(true)
    }
}
