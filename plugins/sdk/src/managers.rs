//! Tells which package manager and service manager a machine has, so that the facts and the
//! modules that choose a back end always agree.

use crate::bindings::playbox::module::files::{self, Details, Query};

/// A view of the machine's files.
pub trait Probe {
    /// Where a path leads, with every link resolved.
    fn target(&self, path: &str) -> Option<&str>;

    fn text(&self, path: &str) -> Option<&str>;
}

/// Each manager, with a path that shows it and the `os-release` words of the systems that it is native to.
const PACKAGE_MANAGERS: &[(&str, &str, &[&str])] = &[
    ("atomic_container", "/run/ostree-booted", &["rhel", "fedora"]),
    ("apt", "/usr/bin/apt-get", &["debian", "ubuntu"]),
    ("dnf", "/usr/bin/dnf", &["rhel", "fedora"]),
    ("dnf", "/usr/bin/microdnf", &["rhel", "fedora"]),
    ("yum", "/usr/bin/yum", &["rhel", "fedora"]),
    ("zypper", "/usr/bin/zypper", &["suse"]),
    ("apk", "/sbin/apk", &["alpine"]),
    ("pacman", "/usr/bin/pacman", &["arch"]),
    ("portage", "/usr/bin/emerge", &["gentoo"]),
    ("opkg", "/bin/opkg", &["openwrt"]),
    ("xbps", "/usr/bin/xbps-install", &["void"]),
];

/// The `pkg_mgr` fact. Debian can have `dnf` installed, and Fedora `apt`, so the native one wins.
pub fn package_manager(machine: &dyn Probe) -> &'static str {
    let release = machine.text("/etc/os-release").unwrap_or_default();
    let ids = release.lines().filter_map(|line| line.strip_prefix("ID=").or(line.strip_prefix("ID_LIKE=")));
    let lineage: Vec<&str> = ids.flat_map(|ids| ids.split(['"', '\'', ' '])).collect();
    let installed: Vec<_> = PACKAGE_MANAGERS.iter().filter(|(_, path, _)| machine.target(path).is_some()).collect();
    let native = installed.iter().find(|(.., homes)| homes.iter().any(|home| lineage.contains(home)));
    match native.or(installed.first()) {
        Some((_, path, _)) if machine.target(path).is_some_and(|target| target.ends_with("/dnf5")) => "dnf5",
        Some((name, ..)) => name,
        None => "unknown",
    }
}

/// The `service_mgr` fact. In a container the first process is rarely an init system, so then
/// what is installed decides.
pub fn service_manager(machine: &dyn Probe) -> &'static str {
    let exists = |path| machine.target(path).is_some();
    let first = machine.text("/proc/1/comm").unwrap_or_default().trim();
    let signs = [
        ("systemd", (first == "systemd") | exists("/run/systemd/system")),
        ("openwrt_init", first == "procd"),
        ("runit", first.starts_with("runit")),
        ("dinit", first == "dinit"),
        ("upstart", exists("/sbin/initctl") & exists("/etc/init")),
        ("openrc", exists("/sbin/openrc")),
        ("systemd", machine.target("/sbin/init").is_some_and(|target| target.ends_with("/systemd"))),
        ("sysvinit", exists("/etc/init.d")),
    ];
    signs.into_iter().find(|(_, seen)| *seen).map_or("service", |(name, _)| name)
}

/// Runs [`package_manager`] or [`service_manager`] on the task's machine, in one round trip.
pub fn detect(manager: fn(&dyn Probe) -> &'static str) -> &'static str {
    // Neither skips a path on account of another, so a dry run shows all that they read.
    let questions = Questions::default();
    manager(&questions);
    let queries = questions.0.take();
    let entries = files::inspect(&queries).into_iter().map(|entry| entry.ok().flatten());
    let answer = |(query, entry): (Query, Option<files::Entry>)| {
        let entry = entry?;
        Some((query.path, entry.path, String::from_utf8_lossy(&entry.content.unwrap_or_default()).into_owned()))
    };
    manager(&Answers(queries.into_iter().zip(entries).filter_map(answer).collect()))
}

#[derive(Default)]
struct Questions(std::cell::RefCell<Vec<Query>>);

impl Questions {
    fn note(&self, path: &str, details: Details) -> Option<&str> {
        self.0.borrow_mut().push(Query { path: path.to_owned(), details, checksum: None });
        None
    }
}

impl Probe for Questions {
    fn target(&self, path: &str) -> Option<&str> {
        self.note(path, Details::FOLLOW)
    }

    fn text(&self, path: &str) -> Option<&str> {
        self.note(path, Details::FOLLOW | Details::CONTENT)
    }
}

/// Each path that exists, its target and its text.
struct Answers(Vec<(String, String, String)>);

impl Probe for Answers {
    fn target(&self, path: &str) -> Option<&str> {
        self.0.iter().find(|answer| answer.0 == path).map(|answer| answer.1.as_str())
    }

    fn text(&self, path: &str) -> Option<&str> {
        self.0.iter().find(|answer| answer.0 == path).map(|answer| answer.2.as_str())
    }
}
