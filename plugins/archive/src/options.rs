//! Which members to unpack and under what names, from `include`, `exclude` and the options of `tar` and `unzip`.

use playbox_sdk::archives::{Container, Member};
use playbox_sdk::files::Kind;
use playbox_sdk::pattern::Pattern;
use playbox_sdk::{Failure, Result, fail, path};

use crate::arguments::Unarchive;

/// Options of `tar` that name a format, ask for output, or ask for what happens anyway.
const IDLE: &str = "-z --gzip --gunzip --ungzip -j --bzip2 -J --xz --zstd -a --auto-compress -v --verbose --wildcards \
    --overwrite --overwrite-dir --same-owner --show-stored-names --show-transformed-names --keep-directory-symlink --warning";

/// Options of `tar` whose value may be the next word.
const VALUED: &str = "--strip-components --strip-component --strip --transform --xform --exclude --add-file --warning";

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
    unanchored: bool,
    flatten: bool,
    strip: usize,
    transforms: Vec<Transform>,
    top: String,
}

impl Options {
    pub fn new(arguments: &Unarchive, container: Container) -> Result<Self> {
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
                _ if zip => fail!(parameter: "extra_opts", "playbox does not support the unzip option {word}"),
                "--strip-components" | "--strip-component" | "--strip" => {
                    options.strip =
                        value.parse().map_err(|_| Failure::of("extra_opts", format!("{name} needs a number")))?;
                }
                "--transform" | "--xform" => options.transforms.push(Transform::parse(value)?),
                "--exclude" => options.exclude.push(value.to_owned()),
                "--add-file" => options.include.push(value.to_owned()),
                "--one-top-level" if !value.is_empty() => value.clone_into(&mut options.top),
                "--no-same-owner" | "-o" => options.own_owner = true,
                "--numeric-owner" => options.numeric_owner = true,
                "--no-same-permissions" => options.whole_modes = Some(false),
                "--same-permissions" | "--preserve-permissions" | "-p" => options.whole_modes = Some(true),
                "--touch" | "-m" => options.touch = true,
                "--skip-old-files" => options.keep_existing = true,
                "--keep-newer-files" => options.keep_newer = true,
                "--no-anchored" => options.unanchored = true,
                _ if among(IDLE, name) => {}
                _ if !word.starts_with('-') => options.include.push(word.clone()),
                _ => fail!(parameter: "extra_opts", "playbox does not support the tar option {word}"),
            }
        }
        Ok(options)
    }

    /// The members to unpack, renamed, each with its number in the archive.
    /// Those of a tar archive whose whole name is stripped stay, with an empty one.
    pub fn select(&self, members: Vec<Member>) -> Result<Vec<(u32, Member)>> {
        let names: Vec<_> = members.iter().map(|member| member.name.clone()).collect();
        let mut chosen = vec![self.include.is_empty(); names.len()];
        for wildcard in &self.include {
            let matched = self.matching("include", wildcard, self.unanchored, &names)?;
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
        let wildcard = if self.zip { wildcard } else { wildcard.trim_end_matches('/') };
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
        let mut name = self.transforms.iter().try_fold(name.to_owned(), |name, transform| transform.apply(&name))?;
        for _ in 0..self.strip {
            name = name.split_once('/').map_or("", |(_, rest)| rest.trim_start_matches('/')).to_owned();
        }
        if !name.is_empty() && path::below(&self.top, &name).is_none() {
            name = path::join(&self.top, name.trim_start_matches('/'));
        }
        if name.split('/').any(|part| part == "..") {
            fail!(parameter: "src", "the archive's member {name} has `..` in its name");
        }
        Ok(name)
    }
}

/// One of `sed`'s substitutions, such as `s/^app-[^/]*/app/`.
struct Transform {
    pattern: Pattern,
    template: String,
    all: bool,
}

impl Transform {
    fn parse(text: &str) -> Result<Self> {
        let unsupported = || {
            Failure::of(
                "extra_opts",
                format!("playbox supports one s/old/new/ with the flags g, i and x, but not {text}"),
            )
        };
        let mut characters = text.strip_prefix('s').ok_or_else(unsupported)?.chars();
        let delimiter = characters.next().ok_or_else(unsupported)?;
        // Each character, and whether a backslash came before it.
        let mut parts = vec![Vec::new()];
        while let Some(character) = characters.next() {
            let escaped = if character == '\\' { characters.next() } else { None };
            match parts.last_mut() {
                Some(part) if character != delimiter => {
                    part.push(escaped.map_or((character, false), |next| (next, next != delimiter)))
                }
                _ => parts.push(Vec::new()),
            }
        }
        let [old, new, flags] = parts.as_slice() else { return Err(unsupported()) };
        let flag = |wanted| flags.contains(&(wanted, false));
        if flags.iter().any(|(flag, _)| !"gix".contains(*flag)) {
            return Err(unsupported());
        }
        let spell = |(character, escaped): (char, bool)| escaped.then_some('\\').into_iter().chain([character]);
        // In a basic expression, it is the backslash that makes these special.
        let old = old.iter().flat_map(|&(character, escaped)| {
            spell((character, escaped ^ (!flag('x') && "(){}+?|".contains(character))))
        });
        let new = new.iter().map(|&part| match part {
            ('&', false) | ('0', true) => r"\g<0>".to_owned(),
            ('&', true) => "&".to_owned(),
            part => spell(part).collect(),
        });
        let source = if flag('i') { "(?i)" } else { "" }.chars().chain(old).collect::<String>();
        Ok(Self { pattern: Pattern::of("extra_opts", source), template: new.collect(), all: flag('g') })
    }

    fn apply(&self, name: &str) -> Result<String> {
        let (renamed, _) = self.pattern.substitute_up_to(&self.template, name.as_bytes(), u32::from(!self.all))?;
        Ok(String::from_utf8_lossy(&renamed).into_owned())
    }
}
