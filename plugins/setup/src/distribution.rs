//! Which distribution the machine runs, under the names that playbooks test for.

use playbox_sdk::Map;

use crate::host::{Facts, Host, field, put};

const UNKNOWN: &str = "NA";

/// The `ID` of `os-release`, the distribution's name, and its family.
const DISTRIBUTIONS: &[(&str, &str, &str)] = &[
    ("debian", "Debian", "Debian"),
    ("raspbian", "Debian", "Debian"),
    ("ubuntu", "Ubuntu", "Debian"),
    ("linuxmint", "Linux Mint", "Debian"),
    ("pop", "Pop!_OS", "Debian"),
    ("neon", "KDE neon", "Debian"),
    ("kali", "Kali", "Debian"),
    ("devuan", "Devuan", "Debian"),
    ("parrot", "Parrot", "Debian"),
    ("cumulus-linux", "Cumulus Linux", "Debian"),
    ("rhel", "RedHat", "RedHat"),
    ("fedora", "Fedora", "RedHat"),
    ("centos", "CentOS", "RedHat"),
    ("rocky", "Rocky", "RedHat"),
    ("almalinux", "AlmaLinux", "RedHat"),
    ("ol", "OracleLinux", "RedHat"),
    ("scientific", "Scientific", "RedHat"),
    ("cloudlinux", "CloudLinux", "RedHat"),
    ("openEuler", "openEuler", "RedHat"),
    ("alinux", "Alibaba", "RedHat"),
    ("amzn", "Amazon", "RedHat"),
    ("sles", "SLES", "Suse"),
    ("sles_sap", "SLES_SAP", "Suse"),
    ("sled", "SLED", "Suse"),
    ("sl-micro", "SL-Micro", "Suse"),
    ("opensuse-leap", "openSUSE Leap", "Suse"),
    ("opensuse-tumbleweed", "openSUSE Tumbleweed", "Suse"),
    ("opensuse-microos", "openSUSE MicroOS", "Suse"),
    ("suse", "SuSE", "Suse"),
    ("alpine", "Alpine", "Alpine"),
    ("arch", "Archlinux", "Archlinux"),
    ("archarm", "Archlinux", "Archlinux"),
    ("manjaro", "Manjaro", "Archlinux"),
    ("gentoo", "Gentoo", "Gentoo"),
    ("slackware", "Slackware", "Slackware"),
    ("altlinux", "Altlinux", "Altlinux"),
    ("openwrt", "OpenWrt", "OpenWrt"),
    ("flatcar", "Flatcar", "Flatcar"),
    ("nixos", "NixOS", "NixOS"),
];

/// The machine's `os-release`.
struct Release<'a> {
    text: &'a str,
    name: String,
    family: String,
}

impl<'a> Release<'a> {
    fn of(host: &'a Host) -> Self {
        let text = host.text("/etc/os-release").or(host.text("/usr/lib/os-release")).unwrap_or_default();
        let older = older_id(host);
        let id = field(text, "ID", '=').or(older).unwrap_or("OtherLinux");
        let known = |id: &str| DISTRIBUTIONS.iter().find(|(known, ..)| *known == id);
        let name = known(id).map_or_else(|| capitalized(id), |(_, name, _)| (*name).to_owned());
        let mut lineage = [id].into_iter().chain(field(text, "ID_LIKE", '=').unwrap_or_default().split(' '));
        let family = lineage.find_map(known).map_or(name.as_str(), |(.., family)| family).to_owned();
        Self { text, name, family }
    }

    fn get(&self, key: &str) -> Option<&'a str> {
        field(self.text, key, '=')
    }

    fn codename(&self) -> Option<&'a str> {
        self.get("VERSION_CODENAME").or(self.get("UBUNTU_CODENAME")).or_else(|| in_brackets(self.get("VERSION")?))
    }
}

/// The `ID` that a distribution from before `os-release` would have had.
fn older_id(host: &Host) -> Option<&'static str> {
    let (red_hat, lsb) = (host.text("/etc/redhat-release"), host.text("/etc/lsb-release"));
    let alpine = host.text("/etc/alpine-release").map(|_| "Alpine");
    let title = red_hat.or_else(|| field(lsb?, "DISTRIB_ID", '=')).or(alpine)?.replace(' ', "");
    let is_named = |name: &str| title.starts_with(&name.replace(' ', ""));
    DISTRIBUTIONS.iter().find(|(_, name, _)| is_named(name)).map(|(id, ..)| *id)
}

fn capitalized(word: &str) -> String {
    let mut word = word.to_owned();
    if let Some(first) = word.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    word
}

fn in_brackets(text: &str) -> Option<&str> {
    Some(text.split_once('(')?.1.split_once(')')?.0)
}

fn is_numeric(version: &&str) -> bool {
    version.starts_with(|first: char| first.is_ascii_digit())
}

pub fn collect(host: &Host, facts: &mut Facts) {
    let release = Release::of(host);
    // Read before the distribution is known, to save a round trip.
    let (debian, alpine) = (host.text("/etc/debian_version"), host.text("/etc/alpine-release"));
    let red_hat = host.text("/etc/redhat-release");
    let red_hat_version = red_hat.and_then(|text| text.split(' ').find(is_numeric));
    let base_product = host.target("/etc/products.d/baseproduct").unwrap_or_default();

    let (mut name, family) = (release.name.as_str(), release.family.as_str());
    let (mut version, mut codename) = (release.get("VERSION_ID"), release.codename());
    let mut source = ("/etc/os-release", family);
    match (name, family) {
        ("Debian", _) => version = debian.filter(is_numeric).or(version),
        ("Amazon", _) => (codename, source.1) = (None, "Amazon"),
        ("Fedora", _) => (codename, source.0) = (Some(""), "/etc/redhat-release"),
        ("CentOS", _) if release.get("NAME") == Some("CentOS Stream") => {
            (codename, source) = (Some("Stream"), ("/etc/centos-release", "CentOS"));
        }
        (_, "RedHat") => {
            // CentOS 7 has only the major version in `os-release`, and a build number in the other file.
            let major_and_minor = |text: &'_ str| text.match_indices('.').nth(1).map_or(text.len(), |(end, _)| end);
            version = red_hat_version.map(|text| &text[..major_and_minor(text)]).or(version);
            codename = red_hat.and_then(in_brackets).or(codename);
            source.0 = "/etc/redhat-release";
        }
        (_, "Alpine") => (version, source.0) = (alpine.or(version), "/etc/alpine-release"),
        (_, "Archlinux") => source.0 = "/etc/arch-release",
        (_, "Suse") => {
            // The service pack stands in for a code name.
            let fallback = name.starts_with("SLE").then_some("0");
            codename = version.and_then(|version| version.split('.').nth(1)).or(fallback);
            source.1 = "SUSE";
            if base_product.ends_with("SLES_SAP.prod") {
                name = "SLES_SAP";
            }
        }
        _ => {}
    }

    let version = version.unwrap_or(UNKNOWN);
    let mut numbers = version.split('.');
    facts.set("distribution", name);
    facts.set("distribution_version", version);
    facts.set("distribution_major_version", numbers.next());
    match (name, numbers.next()) {
        ("Debian", Some(minor)) => facts.set("distribution_minor_version", minor),
        ("Amazon", minor) => facts.set("distribution_minor_version", minor.unwrap_or(UNKNOWN)),
        _ => {}
    }
    facts.set("distribution_release", codename.unwrap_or(UNKNOWN));
    facts.set("distribution_file_path", source.0);
    facts.set("distribution_file_variety", source.1);
    facts.set("distribution_file_parsed", name != "OtherLinux");
    facts.set("os_family", family);
}

/// `lsb_release` is a slow script, so it is only run where the files that it reads are not known.
pub fn lsb(host: &Host, facts: &mut Facts) {
    let (release, program) = (Release::of(host), host.program("lsb_release"));
    let file = host.text("/etc/lsb-release").filter(|text| text.contains("DISTRIB_ID"));
    let values = match (file, program) {
        (Some(text), _) => ["DISTRIB_ID", "DISTRIB_RELEASE", "DISTRIB_DESCRIPTION", "DISTRIB_CODENAME"]
            .map(|key| field(text, key, '=')),
        (None, Some(_)) if release.get("ID") == Some("debian") => {
            [Some("Debian"), release.get("VERSION_ID").or(Some("n/a")), release.get("PRETTY_NAME"), release.codename()]
        }
        (None, Some(program)) => {
            let text = host.output(&program, &["-a"]).unwrap_or_default();
            ["Distributor ID", "Release", "Description", "Codename"].map(|key| field(text, key, ':'))
        }
        (None, None) => [None; 4],
    };
    let mut lsb = Map::new();
    for (key, value) in ["id", "release", "description", "codename"].into_iter().zip(values) {
        put(&mut lsb, key, value.into());
    }
    put(&mut lsb, "major_release", values[1].and_then(|release| release.split('.').next()).into());
    facts.set("lsb", lsb);
}
