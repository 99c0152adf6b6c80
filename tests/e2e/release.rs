//! The archive and the Debian package, made of the binary under test, and run away from the checkout.

use std::fs;
use std::path::Path;
use std::process::Command;

use playbox_tests::{Fleet, Project, Run, playbox, repository};

/// One test, since packaging compiles every built-in.
#[test]
fn a_release_runs_the_example_and_reaches_an_arm64_host() {
    let project = Project::new();
    // Not through `Run`, whose patience a first build of the other agent could outlast.
    let mut package = Command::new(repository().join("scripts/package"));
    let packaged = package.arg(playbox()).arg(project.root()).output().unwrap();
    assert!(packaged.status.success(), "{}", String::from_utf8_lossy(&packaged.stderr));
    let unpack = "sha256sum -c SHA256SUMS && mkdir unpacked && tar -xf *.tar.gz -C unpacked --strip-components 1";
    Run::of(&mut project.program("sh", ["-c", unpack])).succeeds();

    runs_the_example_without_compiling(&project);
    runs_precompiled_code_on_the_oldest_processor(&project);
    compiles_where_precompiled_code_does_not_suit(&project);
    let fleet = Fleet::up(1);
    installs_from_the_package(&project, &fleet);
    reaches_an_arm64_host(&project);
}

fn cold(project: &Project, program: impl AsRef<Path>, arguments: &str) -> Run {
    let mut command = project.program(program.as_ref(), shlex::split(arguments).unwrap());
    let run = Run::of(command.env("XDG_CACHE_HOME", project.path("cache"))).succeeds();
    let compiled = Run::of(&mut project.program("find", ["cache", "-type", "f"]));
    assert_eq!(compiled.stdout, "", "modules were compiled");
    run
}

fn runs_the_example_without_compiling(project: &Project) {
    let example = "unpacked/share/doc/playbox/examples/rolling-update";
    let arguments = format!("-i {example}/inventory.ini {example}/site.yml");
    cold(project, "unpacked/lib/playbox/bin/ansible-playbook", &arguments).recaps("web4", "failed=0");
}

fn runs_precompiled_code_on_the_oldest_processor(project: &Project) {
    let processor = if cfg!(target_arch = "x86_64") { "Opteron_G1" } else { "cortex-a53" };
    let arguments = format!("-cpu {processor} unpacked/bin/playbox adhoc localhost -m stat -a path=SHA256SUMS");
    cold(project, format!("qemu-{}", std::env::consts::ARCH), &arguments).shows(r#""exists": true"#);
}

fn compiles_where_precompiled_code_does_not_suit(project: &Project) {
    // From the first precompiled module on, since the program itself names its system too.
    let relabel = r"LC_ALL=C sed -E '/code\/[0-9a-f]{64}/,$ s/unknown-linux-gnu/unknown-redox-gnu/g' \
        unpacked/bin/playbox >foreign && chmod +x foreign";
    Run::of(&mut project.program("sh", ["-c", relabel])).succeeds();
    let mut command = project.program("./foreign", ["adhoc", "localhost", "-m", "ping"]);
    Run::of(command.env("XDG_CACHE_HOME", project.path("other-cache"))).succeeds();
    assert_eq!(fs::read_dir(project.path("other-cache/playbox")).unwrap().count(), 1);
}

fn installs_from_the_package(project: &Project, fleet: &Fleet) {
    project.write("hosts", fleet.inventory());
    let name = fs::read_to_string(project.path("SHA256SUMS")).unwrap().split_whitespace().last().unwrap().to_owned();
    cold(
        project,
        "unpacked/bin/playbox",
        &format!("adhoc -i hosts all -m copy -a 'src={name} dest=/root/playbox.deb'"),
    );
    let example = "cp -r /usr/share/doc/playbox/examples/rolling-update . && cd rolling-update";
    // Slim images tell dpkg to leave documentation out.
    let install = "dpkg --path-include='/usr/share/*' -i playbox.deb";
    let shown = fleet.shell(1, &format!("{install} && {example} && playbox run -i inventory.ini site.yml"));
    assert!(shown.contains("PLAY RECAP"), "{shown}");
    fleet.shell(1, "test -s /usr/share/man/man1/playbox-run.1.gz -a -s /usr/share/bash-completion/completions/playbox");
}

/// The host says that it is arm64, and starts its agent through qemu, as binfmt_misc would.
fn reaches_an_arm64_host(project: &Project) {
    let ssh = r#"#!/bin/bash
text=${*: -1}
text=${text//'$(uname -sm)'/Linux aarch64}
text=${text//'"$1" --checksum'/'qemu-aarch64 "$1" --checksum'}
text=${text//'exec "$pb_folder'/'exec qemu-aarch64 "$pb_folder'}
exec ssh "${@:1:$#-1}" "$text"
"#;
    let playbook = "
- hosts: all
  vars: {ansible_ssh_executable: ./arm-ssh}
  tasks:
    - copy: {content: hello, dest: /root/greeting, mode: '0640'}
    - {command: cat /root/greeting, register: read}
    - debug: msg='{{ read.stdout }} from {{ ansible_facts.machine }}'
";
    project.write("site.yml", playbook);
    project.write("arm-ssh", ssh);
    Run::of(&mut project.program("chmod", ["+x", "arm-ssh"])).succeeds();
    cold(project, "unpacked/bin/playbox", "run -i hosts site.yml").shows("hello from aarch64");
}
