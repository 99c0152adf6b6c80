//! Which members to unpack and under what names, from `include`, `exclude` and the commonest `extra_opts`.

use playbox_sdk::archives::{Container, Member};
use playbox_sdk::files::Kind;
use playbox_sdk::pattern::Pattern;
use playbox_sdk::{Result, fail};

use crate::arguments::Unarchive;

/// Options of `tar` that name a format, ask for output, or ask for what happens anyway.
const IDLE: &str = "-z --gzip --gunzip --ungzip -j --bzip2 -J --xz --zstd -a --auto-compress -v --verbose --wildcards \
    --overwrite-dir --show-stored-names --show-transformed-names --keep-directory-symlink --warning";

/// Options of `tar` whose value may be the next word.
const VALUED: &str = "--strip-components --strip-component --strip --exclude --warning";

#[derive(Default)]
pub struct Options {
    pub zip: bool,
    pub keep_newer: bool,
    pub keep_existing: bool,
    pub own_owner: bool,
    pub numeric_owner: bool,
    /// Whether modes are taken whole, or less the umask. It depends on the user unless it is given.
    pub whole_modes: Option<bool>,
    pub touch: bool,
    include: Vec<String>,
    exclude: Vec<String>,
    flatten: bool,
    strip: usize,
}

impl Options {
    /// It is `None` if an option needs the real program.
    pub fn new(arguments: &Unarchive, container: Container) -> Option<Self> {
        let (include, exclude, zip) =
            (arguments.include.clone(), arguments.exclude.clone(), container == Container::Zip);
        let mut options =
            Self { zip, include, exclude, keep_newer: arguments.keep_newer, own_owner: zip, ..Self::default() };
        let mut words = arguments.extra_opts.iter().filter(|word| !word.is_empty());
        let among = |list: &str, name: &str| list.split(' ').any(|known| known == name);
        while let Some(word) = words.next() {
            let (name, value) = match word.split_once('=') {
                Some(pair) => pair,
                None if among(VALUED, word) => (word.as_str(), words.next().map_or("", String::as_str)),
                None => (word.as_str(), ""),
            };
            match name {
                "-j" if zip => options.flatten = true,
                "-n" if zip => options.keep_existing = true,
                "-o" | "-q" | "-qq" if zip => {}
                _ if zip => return None,
                "--strip-components" | "--strip-component" | "--strip" => options.strip = value.parse().ok()?,
                "--exclude" => options.exclude.push(value.to_owned()),
                "--no-same-owner" | "-o" => options.own_owner = true,
                "--numeric-owner" => options.numeric_owner = true,
                "--no-same-permissions" => options.whole_modes = Some(false),
                "--same-permissions" | "--preserve-permissions" | "-p" => options.whole_modes = Some(true),
                "--touch" | "-m" => options.touch = true,
                "--skip-old-files" => options.keep_existing = true,
                "--keep-newer-files" => options.keep_newer = true,
                _ if among(IDLE, name) => {}
                _ if !word.starts_with('-') => options.include.push(word.clone()),
                _ => return None,
            }
        }
        Some(options)
    }

    /// The members to unpack, renamed, each with its number in the archive.
    /// Those of a tar archive whose whole name is stripped stay, with an empty one.
    pub fn select(&self, members: Vec<Member>) -> Result<Vec<(u32, Member)>> {
        // `tar` matches a folder without its last slash, so `cache/*` leaves the folder itself.
        let name = |member: &Member| member.name.trim_end_matches(|last| last == '/' && !self.zip).to_owned();
        let names: Vec<_> = members.iter().map(name).collect();
        let mut chosen = vec![self.include.is_empty(); names.len()];
        for wildcard in &self.include {
            let wildcard = wildcard.trim_end_matches(|last| last == '/' && !self.zip);
            let mut matched = self.matching("include", wildcard, false, &names)?;
            // A name may hold brackets of its own.
            matched.iter_mut().zip(&names).for_each(|(matched, name)| *matched |= !self.zip && name == wildcard);
            if !matched.contains(&true) {
                fail!(parameter: "include", "{wildcard} is not in the archive");
            }
            chosen.iter_mut().zip(matched).for_each(|(chosen, matched)| *chosen |= matched);
        }
        for wildcard in &self.exclude {
            let matched = self.matching("exclude", wildcard, !self.zip, &names)?;
            chosen.iter_mut().zip(matched).for_each(|(chosen, matched)| *chosen &= !matched);
        }

        let mut selected = Vec::new();
        for ((number, mut member), _) in (0..).zip(members).zip(chosen).filter(|(_, chosen)| *chosen) {
            if member.kind == Kind::File
                && let Some(target) = &mut member.link_target
            {
                *target = self.rename(target)?;
            }
            member.name = self.rename(&member.name)?;
            if !(self.zip && member.name.is_empty()) {
                selected.push((number, member));
            }
        }
        Ok(selected)
    }

    /// To `tar`, a folder's name stands for all that it holds. To `unzip`, it does not.
    fn matching(&self, parameter: &'static str, wildcard: &str, anywhere: bool, names: &[String]) -> Result<Vec<bool>> {
        let starts = &["", "*/"][..1 + usize::from(anywhere)];
        let ends = &["", "/*"][..1 + usize::from(!self.zip)];
        let forms = starts.iter().flat_map(|start| ends.iter().map(move |end| [start, wildcard, end].concat()));
        Pattern::wildcards(parameter, forms).matching(names)
    }

    /// An empty name means that nothing is left of the member.
    fn rename(&self, name: &str) -> Result<String> {
        let mut name = name.trim_start_matches('/');
        if self.flatten {
            name = name.rsplit('/').next().unwrap_or_default();
        }
        for _ in 0..self.strip.min(name.len()) {
            name = name.split_once('/').map_or("", |(_, rest)| rest.trim_start_matches('/'));
        }
        if name.split('/').any(|part| part == "..") {
            fail!(parameter: "src", "the archive's member {name} has `..` in its name");
        }
        Ok(name.to_owned())
    }
}
