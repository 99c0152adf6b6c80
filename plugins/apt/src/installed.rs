//! What dpkg has installed.
//!
//! Most tasks find that their packages are in place, so that question must be cheap. Starting apt
//! takes up to a second, `dpkg-query` parses every record, and the records are too many to send
//! over. So `grep` picks out the few that matter.

use playbox_sdk::process::{Command, Output};
use playbox_sdk::{Result, fail, spelling};

use crate::request::Request;

/// dpkg writes a record's fields in a fixed order, and `Version` is never further down than this.
const LINES_TO_VERSION: &str = "16";

#[derive(Default)]
pub struct Package {
    pub name: String,
    pub architecture: String,
    pub version: String,
    /// The last word of its status.
    state: String,
    provides: String,
    /// apt installed it as a dependency, and will remove it once nothing needs it.
    pub automatic: bool,
}

impl Package {
    /// Whether it has this name, or provides it.
    pub fn answers_to(&self, name: &str) -> bool {
        self.name == name || related_names(&self.provides).any(|provided| provided == name)
    }

    pub fn is_installed(&self) -> bool {
        self.state == "installed"
    }

    /// Whether removing it would do anything. A half-installed package counts.
    pub fn is_removable(&self, purge: bool) -> bool {
        self.state != "not-installed" && (purge || self.state != "config-files")
    }
}

pub struct Installed {
    packages: Vec<Package>,
    pub architecture: String,
}

/// The records in a control file. Only a field's first line is kept.
pub fn parse_records(text: &str) -> Vec<Package> {
    let mut packages: Vec<Package> = Vec::new();
    for (key, value) in text.lines().filter_map(|line| line.split_once(": ")) {
        match (key, packages.last_mut()) {
            ("Package", _) => packages.push(Package { name: value.to_owned(), ..Package::default() }),
            ("Status", Some(package)) => package.state = value.rsplit(' ').next().unwrap_or_default().to_owned(),
            ("Architecture", Some(package)) => package.architecture = value.to_owned(),
            ("Version", Some(package)) => package.version = value.to_owned(),
            ("Provides", Some(package)) => package.provides = value.to_owned(),
            ("Auto-Installed", Some(package)) => package.automatic = value == "1",
            _ => {}
        }
    }
    packages
}

/// The names in a field such as `Provides`, without their versions.
pub fn related_names(field: &str) -> impl Iterator<Item = &str> {
    field.split(',').filter_map(|entry| entry.trim().split([' ', '(', ':']).next()).filter(|name| !name.is_empty())
}

fn bare_name(package: &str) -> &str {
    package.split(':').next().unwrap_or_default()
}

impl Installed {
    /// Finds the records of these packages, and of dpkg itself, which shows the native architecture.
    pub fn query(requests: &[Request]) -> Command {
        let names = requests.iter().map(|request| bare_name(request.package)).chain(["dpkg"]);
        Command::observing("grep")
            .arguments(["-h", "-s", "-a", "-x", "-F", "-A", LINES_TO_VERSION, "-f", "-"])
            .arguments(["/var/lib/dpkg/status", "/var/lib/apt/extended_states"])
            .stdin(names.map(|name| ["Package: ", name, "\n"].concat()).collect::<String>())
            .variable("LC_ALL", "C")
    }

    pub fn parse(output: &Output, requests: &[Request]) -> Result<Self> {
        let mut records = parse_records(&output.stdout_text());
        // The lines after a record may begin others, which are cut short.
        records.retain(|record| {
            record.name == "dpkg" || requests.iter().any(|request| bare_name(request.package) == record.name)
        });
        Self::from_records(records)
    }

    /// Every package, for the questions that names alone cannot answer.
    pub fn everything() -> Result<Self> {
        let fields = ["Package", "Status", "Architecture", "Version", "Provides"];
        let format: String = fields.iter().map(|field| format!("{field}: ${{{field}}}\\n")).collect();
        let records = Command::observing("dpkg-query").arguments(["-W", "-f", &format]).text()?;
        let marks = playbox_sdk::files::read("/var/lib/apt/extended_states")?.unwrap_or_default();
        Self::from_records(parse_records(&(records + &spelling::text(&marks))))
    }

    /// dpkg's records have a state, and apt's marks do not.
    fn from_records(records: Vec<Package>) -> Result<Self> {
        let (marks, packages): (Vec<_>, Vec<_>) = records.into_iter().partition(|record| record.state.is_empty());
        let Some(dpkg) = packages.iter().find(|package| package.name == "dpkg" && package.is_removable(false)) else {
            fail!("this host does not manage its packages with dpkg, so `apt` cannot be used on it")
        };
        let mut installed = Self { architecture: dpkg.architecture.clone(), packages };
        for mark in marks.iter().filter(|mark| mark.automatic) {
            if let Some(index) = installed.position(&mark.name, &mark.architecture) {
                installed.packages[index].automatic = true;
            }
        }
        Ok(installed)
    }

    fn is_native(&self, architecture: &str) -> bool {
        ["all", "any", "native", &self.architecture].contains(&architecture)
    }

    fn position(&self, name: &str, architecture: &str) -> Option<usize> {
        let fits = |own: &str| own == architecture || (self.is_native(own) && self.is_native(architecture));
        self.packages.iter().position(|package| package.name == name && fits(&package.architecture))
    }

    pub fn find(&self, package: &str) -> Option<&Package> {
        let (name, architecture) = package.split_once(':').unwrap_or((package, "all"));
        self.position(name, architecture).map(|index| &self.packages[index])
    }

    /// A package's name as apt prints it, which leaves out the native architecture.
    pub fn spelling<'a>(&self, package: &'a str) -> &'a str {
        package
            .split_once(':')
            .filter(|(_, architecture)| self.is_native(architecture))
            .map_or(package, |(name, _)| name)
    }

    pub fn names(&self) -> Vec<String> {
        let name = |package: &Package| self.spelling(&format!("{}:{}", package.name, package.architecture)).to_owned();
        self.packages.iter().map(name).collect()
    }

    /// The installed package that stands in for a virtual one.
    pub fn provider(&self, name: &str) -> Option<&Package> {
        self.packages.iter().find(|package| package.is_installed() && package.answers_to(name))
    }
}
