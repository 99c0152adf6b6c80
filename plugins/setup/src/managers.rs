//! Which package manager and service manager the machine has.

use playbox_sdk::managers::{Probe, package_manager, service_manager};

use crate::host::{Facts, Host, object};

impl Probe for Host {
    fn target(&self, path: &str) -> Option<&str> {
        self.target(path)
    }

    fn text(&self, path: &str) -> Option<&str> {
        self.text(path)
    }
}

pub fn packages(host: &Host, facts: &mut Facts) {
    facts.set("pkg_mgr", package_manager(host));
}

pub fn services(host: &Host, facts: &mut Facts) {
    facts.set("service_mgr", service_manager(host));
}

pub fn systemd(host: &Host, facts: &mut Facts) {
    let (running, Some(program)) = (host.exists("/run/systemd/system"), host.program("systemctl")) else { return };
    let Some(text) = running.then(|| host.output(&program, &["--version"])).flatten() else { return };
    let version = text.split_whitespace().nth(1).and_then(|number| number.parse::<u32>().ok());
    facts.set("systemd", object([("version", version.into()), ("features", text.lines().nth(1).into())]));
}
