//! What differs between versions of OpenSSH, with the system's client and with conda-forge's.

use std::process::Command;

use playbox_tests::{Fleet, Project, Run, playbox, repository};

/// A project for each client, with that first on its `PATH`.
fn projects() -> [Project; 2] {
    let newer = Run::of(Command::new(repository().join("tests/lab/peers")).arg("openssh")).succeeds().stdout;
    ["/usr/bin", newer.trim()].map(|folder| Project::new().env("PATH", &format!("{folder}:/usr/bin:/bin")))
}

#[test]
fn forty_hosts_get_through_a_jump_host_that_turns_logins_away() {
    let fleet = Fleet::up(2);
    // The first host has sshd's own limit on the logins that are under way.
    fleet.shell(1, "sed -i /MaxStartups/d /etc/ssh/fleet_config");
    fleet.reboot(1);
    let (key, known, port) = (fleet.path("key"), fleet.path("known_hosts"), fleet.port());
    let config = format!(
        "Host behind-*\nHostName {}\nProxyJump {}\nHost *\nUser root\nPort {port}\nIdentityFile {}\nUserKnownHostsFile {}\n",
        fleet.address(2),
        fleet.address(1),
        key.display(),
        known.display()
    );
    for project in projects() {
        let project = project.file("config", &config).file("hosts", "behind-[1:40]");
        let run = project.playbox("adhoc -i hosts all -f 40 -T 120 -m ping --ssh-common-args '-F config'").succeeds();
        assert_eq!(run.stdout.matches("SUCCESS").count(), 40);
    }
}

/// A security key that nobody touches. It waits until the notice has been seen, and ssh then goes on to its next key.
const PROVIDER: &str = r#"
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

struct enrolment { uint8_t flags; struct { uint8_t *bytes; size_t length; } key, handle, signature, certificate, data; };

uint32_t sk_api_version(void) { return 0x000a0000; }
int sk_load_resident_keys(void) { return -1; }

int sk_enroll(uint32_t algorithm, void *challenge, size_t length, char *application, uint8_t flags, char *pin,
              void *options, struct enrolment **result) {
    *result = calloc(1, sizeof **result);
    **result = (struct enrolment){flags, {calloc(1, 32), 32}, {calloc(1, 8), 8}};
    return 0;
}

int sk_sign(void) { return system("for try in $(seq 600); do grep -q presence seen && break; sleep 0.1; done"), -1; }
"#;

#[test]
fn a_security_keys_notice_is_shown_and_waits_for_no_answer() {
    let fleet = Fleet::up(1);
    for project in projects() {
        let project = project.file("provider.c", PROVIDER).file("hosts", fleet.inventory());
        let provider = project.path("provider.so").display().to_string();
        let make = format!(
            "cc -shared -fPIC -o {provider} provider.c && ssh-keygen -t ed25519-sk -w {provider} -N '' -f token"
        );
        Run::of(&mut project.program("sh", ["-c", &make])).succeeds();
        fleet.shell(1, &format!("echo '{}' >>/etc/ssh/fleet_authorized_keys", project.read("token.pub").trim()));
        let project = project.env("ANSIBLE_SSH_ARGS", &format!("-i token -o SecurityKeyProvider={provider}"));
        // On a terminal, whose input stays open and silent.
        let run = format!("{} adhoc -i hosts all -T 60 -m ping", playbox().display());
        let text = format!("mkfifo keys && script -qfec '{run}' seen <>keys");
        Run::of(&mut project.program("sh", ["-c", &text])).succeeds().shows("Confirm user presence").shows("pong");
    }
}
