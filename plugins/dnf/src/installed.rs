//! What rpm says is installed, and how that stands to what a task names.

use std::cmp::Ordering;

use playbox_sdk::http::{self, Request};
use playbox_sdk::pattern::Pattern;
use playbox_sdk::process::{self, Command, Output};
use playbox_sdk::{Result, fail, files, path};

use crate::{Arguments, version};

const FORMAT: &str = "%{NAME}\t%{EPOCHNUM}\t%{VERSION}\t%{RELEASE}\t%{ARCH}\n";
const LONGEST_SILENCE: u64 = 60_000;
const COMPARISONS: [char; 3] = ['<', '>', '='];
const WILDCARDS: [char; 3] = ['*', '?', '['];

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Package {
    pub name: String,
    pub epoch: String,
    pub version: String,
    pub release: String,
    pub architecture: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Missing,
    Installed,
    /// The package is installed, in a higher version than the task names.
    Superseded,
    /// Another package provides the name. That will do unless a package has that very name, which only dnf knows.
    Provided,
    /// Only dnf can tell, as for a group, or a wildcard that more packages may match.
    Unknown,
}

/// One of a task's names.
pub struct Item {
    /// What to give dnf to install it.
    pub to_install: String,
    /// What to give dnf to upgrade or remove it. dnf 5 does neither by what a package provides.
    pub installed_as: Vec<String>,
    pub standing: Standing,
    pub is_file: bool,
}

impl Package {
    pub fn parse(line: &str) -> Option<Self> {
        let mut fields = line.split('\t').map(str::to_owned);
        let mut next = || fields.next();
        Some(Self { name: next()?, epoch: next()?, version: next()?, release: next()?, architecture: next()? })
    }

    /// As results spell it.
    pub fn label(&self) -> String {
        let epoch = if self.epoch == "0" { String::new() } else { format!("{}:", self.epoch) };
        format!("{}-{epoch}{}-{}.{}", self.name, self.version, self.release, self.architecture)
    }

    fn full_version(&self) -> String {
        format!("{}:{}-{}", self.epoch, self.version, self.release)
    }

    /// Every spelling that names it.
    fn spellings(&self) -> Vec<String> {
        let Self { name, epoch, version, release, architecture } = self;
        let versions = [String::new(), format!("-{version}"), format!("-{version}-{release}")];
        let with_epoch = [format!("-{epoch}:{version}"), format!("-{epoch}:{version}-{release}")];
        let spell = |version: &String| [format!("{name}{version}"), format!("{name}{version}.{architecture}")];
        versions.iter().chain(&with_epoch).flat_map(spell).collect()
    }

    /// The version in `text`, if that is this package's name and a version.
    fn version_in<'a>(&self, text: &'a str) -> Option<&'a str> {
        let rest = text.strip_prefix(&self.name)?.strip_prefix('-')?;
        let rest = rest.strip_suffix(&self.architecture).and_then(|rest| rest.strip_suffix('.')).unwrap_or(rest);
        // `java-17-openjdk` is no version of `java`.
        rest.split('-').all(|part| part.starts_with(|first: char| first.is_ascii_digit())).then_some(rest)
    }
}

fn rpm(arguments: &Arguments) -> Command {
    let root = Some(&arguments.installroot).filter(|root| *root != "/");
    Command::observing("rpm").untranslated().option("--root", root).arguments([
        "--nodigest",
        "--nosignature",
        "--qf",
        FORMAT,
    ])
}

pub fn query(arguments: &Arguments) -> Command {
    rpm(arguments).argument("-qa")
}

/// The answer to [`query`], in order. Rpm lists the keys that it trusts as packages too.
pub fn parse(output: &Output) -> Result<Vec<Package>> {
    if !output.succeeded() {
        fail!("rpm could not list the installed packages: {}", output.stderr_text().trim());
    }
    let mut packages: Vec<_> = output.stdout_text().lines().filter_map(Package::parse).collect();
    packages.retain(|package| package.name != "gpg-pubkey");
    packages.sort_unstable();
    Ok(packages)
}

/// How each name stands, in one round trip, and one more for each download.
pub fn survey(arguments: &Arguments, names: &[&str]) -> Result<Vec<Item>> {
    let is_file = |name: &str| name.contains("://") || name.ends_with(".rpm");
    let located = |(number, name): (usize, &&str)| locate(number, name, arguments.validate_certs);
    let names =
        names.iter().enumerate().map(|entry| Ok((located(entry)?, is_file(entry.1)))).collect::<Result<Vec<_>>>()?;
    let ask = |(name, is_file): &(String, bool)| match is_file {
        true => rpm(arguments).arguments(["-qp", "--nomanifest"]).operands([name]),
        false => rpm(arguments).arguments(["-q", "--whatprovides"]).operands([subject(name)]),
    };
    let mut outputs =
        process::run(&[query(arguments)].into_iter().chain(names.iter().map(ask)).collect::<Vec<_>>()).into_iter();
    let installed = parse(&outputs.next().ok_or("the host did not answer")??)?;
    let mut items = Vec::new();
    for ((name, is_file), output) in names.into_iter().zip(outputs) {
        let output = output?;
        let answer: Vec<Package> = output.stdout_text().lines().filter_map(Package::parse).collect();
        let (installed_as, standing) = match (is_file, answer.first()) {
            (true, Some(package)) => (vec![package.label()], of_file(package, &installed)),
            (true, None) => fail!(parameter: "name", "{name} is not an RPM file: {}", output.stderr_text().trim()),
            (false, provider) => match of_name(&name, &installed)? {
                Standing::Missing if provider.is_some() && !installed.iter().any(|own| own.name == subject(&name)) => {
                    of_providers(&name, &answer)
                }
                standing => (vec![name.clone()], standing),
            },
        };
        items.push(Item { to_install: name, installed_as, standing, is_file });
    }
    Ok(items)
}

/// A name without any comparison after it.
fn subject(text: &str) -> &str {
    text.split(COMPARISONS).next().unwrap_or(text).trim()
}

fn of_providers(text: &str, providers: &[Package]) -> (Vec<String>, Standing) {
    if text.contains(COMPARISONS) {
        return (vec![text.to_owned()], Standing::Unknown);
    }
    // No package is named like a file, or like `perl(Cwd)`.
    let standing = if text.contains(['/', '(']) { Standing::Installed } else { Standing::Provided };
    (providers.iter().map(|package| format!("{}.{}", package.name, package.architecture)).collect(), standing)
}

/// Downloads a URL, under a name that dnf takes for a file.
fn locate(number: usize, name: &str, verify: bool) -> Result<String> {
    let name = name.trim_start_matches("file://");
    if !name.contains("://") {
        return Ok(name.to_owned());
    }
    let saved = http::get("name", name, verify, Request::open)?.save(LONGEST_SILENCE)?;
    let file = path::join(path::parent(&saved), &format!("{number}.rpm"));
    files::apply(&[files::Change::Rename((saved, file.clone()))])?;
    Ok(file)
}

fn of_file(file: &Package, installed: &[Package]) -> Standing {
    let is_kin = |package: &&Package| package.name == file.name && package.architecture == file.architecture;
    by_order(
        installed.iter().filter(is_kin).map(|package| version::compare(&package.full_version(), &file.full_version())),
    )
}

fn by_order(orders: impl Iterator<Item = Ordering>) -> Standing {
    let orders: Vec<_> = orders.collect();
    if orders.contains(&Ordering::Equal) {
        Standing::Installed
    } else if orders.contains(&Ordering::Greater) {
        Standing::Superseded
    } else {
        Standing::Missing
    }
}

fn of_name(text: &str, installed: &[Package]) -> Result<Standing> {
    if text.starts_with('@') {
        return Ok(Standing::Unknown);
    }
    if let Some(start) = text.find(COMPARISONS) {
        return Ok(of_comparison(text[..start].trim(), &text[start..], installed));
    }
    let stem = text.split(WILDCARDS).next().unwrap_or_default();
    let related =
        || installed.iter().filter(|package| package.name.starts_with(stem) || stem.starts_with(&package.name));
    let spellings: Vec<String> = related().flat_map(Package::spellings).collect();
    if stem != text {
        let has_version = related().any(|package| package.version_in(stem).is_some());
        return Ok(match Pattern::wildcard("name", text).matching(&spellings)?.contains(&true) {
            true if has_version => Standing::Installed,
            true => Standing::Unknown,
            false => Standing::Missing,
        });
    }
    if spellings.iter().any(|spelling| spelling == text) {
        return Ok(Standing::Installed);
    }
    Ok(by_order(
        related().filter_map(|package| Some(version::compare(&package.full_version(), package.version_in(text)?))),
    ))
}

/// For `name >= 1.0` and its like.
fn of_comparison(name: &str, comparison: &str, installed: &[Package]) -> Standing {
    let wanted = comparison.trim_start_matches(COMPARISONS);
    let operator = &comparison[..comparison.len() - wanted.len()];
    let standing = |package: &Package| match version::compare(&package.full_version(), wanted.trim()) {
        Ordering::Less if operator.contains('<') => Ordering::Equal,
        Ordering::Greater if operator.contains('>') => Ordering::Equal,
        Ordering::Equal if operator == "<" => Ordering::Greater,
        Ordering::Equal if operator == ">" => Ordering::Less,
        order => order,
    };
    by_order(installed.iter().filter(|package| package.name == name).map(standing))
}
