//! The archive, the wheel and the Debian package, made of the binary under test, and run away from the checkout.

mod pipelines;
mod wheel;

use std::fs;
use std::path::Path;
use std::process::Command;

use playbox_tests::{Fleet, Project, Run, playbox, repository};

/// One test, since packaging compiles every built-in.
#[test]
fn a_release_runs_the_examples_and_reaches_a_host_of_each_processor() {
    let project = Project::new();
    // Not through `Run`, whose patience a first build of the other agents could outlast.
    let mut package = Command::new(repository().join("scripts/package"));
    let packaged = package.arg(playbox()).arg(project.root()).output().unwrap();
    assert!(packaged.status.success(), "{}", String::from_utf8_lossy(&packaged.stderr));
    let unpack = "sha256sum -c SHA256SUMS && mkdir unpacked && tar -xf *.tar.gz -C unpacked --strip-components 1";
    Run::of(&mut project.program("sh", ["-c", unpack])).succeeds();

    runs_the_example_without_compiling(&project);
    runs_precompiled_code_on_the_oldest_processor(&project);
    compiles_where_precompiled_code_does_not_suit(&project);
    let wheel = project.path(&package_named(&project, ".whl")).display().to_string();
    wheel::installs_and_runs_the_cloud_examples(&project, &wheel);
    let fleet = Fleet::up(1);
    pipelines::deploy(&wheel, &fleet);
    installs_from_the_package(&project, &fleet);
    for (machine, emulator) in [("x86_64", "qemu-x86_64"), ("aarch64", "qemu-aarch64"), ("armv7l", "qemu-arm")] {
        // The host could in truth run the first one, and would find it here.
        fleet.shell(1, "rm -r /root/.cache/playbox-agents");
        reaches_an_emulated_host(&project, machine, emulator);
    }
}

fn package_named(project: &Project, ending: &str) -> String {
    project.read("SHA256SUMS").split_whitespace().find(|name| name.ends_with(ending)).unwrap().to_owned()
}

/// A `PATH` that has the tool.
fn python_tool(name: &str) -> String {
    let folder = Run::of(Command::new(repository().join("scripts/python-tool")).arg(name)).succeeds().stdout;
    format!("{}:{}", folder.trim(), std::env::var("PATH").unwrap())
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
    let name = package_named(project, ".deb");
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

/// The host says that it has another processor, and starts its agent through qemu, as binfmt_misc would.
fn emulate(project: &Project, machine: &str, emulator: &str) {
    let ssh = format!(
        r#"#!/bin/bash
text=${{*: -1}}
text=${{text//'$(uname -sm)'/Linux {machine}}}
text=${{text//'exec "$@"'/'exec {emulator} "$@"'}}
exec ssh "${{@:1:$#-1}}" "$text"
"#
    );
    project.write("ssh.sh", ssh);
    Run::of(&mut project.program("install", ["ssh.sh", "emulating-ssh"])).succeeds();
}

fn reaches_an_emulated_host(project: &Project, machine: &str, emulator: &str) {
    // Past 32 bits in both size and time.
    let playbook = "
- hosts: all
  vars: {ansible_ssh_executable: ./emulating-ssh}
  tasks:
    - copy: {content: 'hello from {{ ansible_facts.machine }}', dest: /root/greeting, mode: '0640'}
    - unarchive: {src: greetings.tar.gz, dest: /srv}
    - shell: truncate -s 5G /srv/large && touch -d 2040-01-01T00:00Z /srv/large
    - {stat: {path: /srv/large, get_checksum: false}, register: large}
    - assert: {that: [large.stat.size == 5 * 2 ** 30, large.stat.mtime == 2208988800]}
    - {command: cat /root/greeting, register: read}
    - debug: var=read.stdout
";
    project.write("site.yml", playbook);
    Run::of(&mut project.program("tar", ["-czf", "greetings.tar.gz", "site.yml"])).succeeds();
    emulate(project, machine, emulator);
    cold(project, "unpacked/bin/playbox", "run -i hosts site.yml").shows(&format!("hello from {machine}"));
}

/// glibc 2.28 lacks the function that does this, and so does any glibc once the binary asks for it by another name.
#[test]
fn programs_start_in_their_folder_on_the_oldest_glibc() {
    let playbook = r#"
- hosts: localhost
  gather_facts: false
  environment: {WORD: kept}
  tasks:
    - shell: echo "$PWD $WORD $(cat) $(($(ps -o sid= -p $$) == $$))"
      args: {chdir: /usr, stdin: given}
      register: started
    - {command: {cmd: ./no-program, chdir: .}, register: refused, ignore_errors: true}
    - expect: {command: "sh -c 'read -p Name? name </dev/tty; echo $name in $PWD'", responses: {Name: Ada}, chdir: /usr}
      register: asked
    - assert:
        that:
          - started.stdout == '/usr kept given 1'
          - refused.rc == 8
          - asked.stdout is search('Ada in /usr')
"#;
    let project = Project::new().file("site.yml", playbook).script("no-program", "true");
    let rename = r#"LC_ALL=C sed s/addchdir_np/addchdir_xx/g "$0" >old && chmod +x old && ! cmp -s "$0" old"#;
    Run::of(project.program("sh", ["-c", rename]).arg(playbox())).succeeds();
    for binary in [playbox(), &project.path("old")] {
        Run::of(&mut project.program(binary, ["run", "site.yml"])).succeeds();
    }
}

#[test]
fn links_replace_those_of_an_earlier_playbox_and_nothing_else() {
    let project = Project::new().file("shared/ansible-vault", "Ansible's own");
    project.playbox("links shared").exits(1).shows("shared/ansible-vault is there already");
    assert_eq!(project.read("shared/ansible-vault"), "Ansible's own");
    assert_eq!(fs::read_dir(project.path("shared")).unwrap().count(), 1);

    project.playbox("links own/bin").succeeds();
    Run::of(&mut project.program("ln", ["-sf", "/removed/playbox", "own/bin/ansible-playbook"])).succeeds();
    project.playbox("links own/bin").succeeds();
    Run::of(&mut project.program("own/bin/ansible-playbook", ["--version"])).succeeds().shows("playbox version");
}

#[test]
fn a_plain_build_names_the_command_that_adds_an_agent() {
    let (fleet, project) = (Fleet::up(1), Project::new());
    project.write("hosts", fleet.inventory());
    for (machine, remedy) in [("armv7l", "`make agent ARCHITECTURE=armv7`"), ("sparc64", "built on that platform")] {
        emulate(&project, machine, "false");
        project.playbox("adhoc -i hosts all -m ping -e ansible_ssh_executable=./emulating-ssh").exits(2).shows(remedy);
    }
}
