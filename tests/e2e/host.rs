//! The modules that configure a host. Each playbook checks, applies and applies again, and then looks at the result.

use playbox_tests::{Fleet, Project, Response, Run, Server, playbox, repository};

fn playbook(name: &str) -> String {
    format!("{}/tests/e2e/playbooks/host/{name}.yml", repository().display())
}

#[track_caller]
fn run_on(fleet: &Fleet, name: &str, variables: &str) -> Run {
    let project = Project::new().file("hosts", fleet.inventory());
    Run::of(&mut project.command(["run", "-i", "hosts", "--diff", "-e", variables, &playbook(name)])).succeeds()
}

/// Disposable hosts share this machine's network, so what changes a network runs in one of its own.
#[track_caller]
fn run_isolated(name: &str) -> Run {
    let words = [&playbox().display().to_string(), "run", "--diff", &playbook(name)];
    Run::of(&mut Project::new().program(repository().join("tests/lab/isolate"), words)).succeeds()
}

#[test]
fn kernel_settings_and_packet_filter() {
    run_isolated("network").shows("+net.ipv4.ip_forward=1");
}

#[test]
fn routing_facts() {
    run_isolated("routes");
}

#[test]
fn ufw() {
    run_isolated("ufw");
}

#[test]
fn firewalld() {
    run_isolated("firewalld");
}

#[test]
fn mounts_alternatives_locales_zone_and_name() {
    run_on(&Fleet::up(1), "settings", "{}").shows("+/swap2 none swap sw 0 0").shows("+hostname = till.shop.test");
}

#[test]
fn zone_and_name_under_systemd() {
    run_on(&Fleet::with_systemd(1), "systemd", "{}").shows("\"name\": \"Europe/Oslo\"");
}

#[test]
fn ssh_keys() {
    run_on(&Fleet::up(1), "keys", "{}").hides("PRIVATE KEY-----");
}

#[test]
fn pam() {
    run_on(&Fleet::up(1), "pam", "{}").shows("--session   optional pam_systemd.so");
}

#[test]
fn kernel_modules_and_selinux_with_stand_ins() {
    run_on(&Fleet::up(1), "stand-ins", "{}").shows("Reboot is required").shows("keeps its name");
}

#[test]
fn odd_files_survive_and_unfit_values_are_refused() {
    const KEY: &str = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIC0Y7HDvWF+aa5Yjhzwz7H8gIdEIgqP1BJb3Qv1l28SR";
    let server = Server::start(|_| Response::new(200, format!("{KEY} served\r\n")));
    run_on(&Fleet::up(1), "odd-input", &format!("key='{KEY}' url={}/deploy.keys", server.url())).hides("-N secret");
}
