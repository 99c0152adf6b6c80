//! A link that drops costs nothing: the task goes on over a new login, and nothing runs twice.

use std::time::Duration;

use fastrand::Rng;
use playbox_tests::{Fault, Run};

use super::{AGENTS, COPY, Scene, eventually, signal, somewhere, spawn};

pub const BECOME: &str = "become: true, vars: {ansible_user: deploy, ansible_become_password: deploy}";

/// Two versions of a package, whose installation logs itself and waits for as long as /srv/hold exists.
pub const PACKAGES: &str = r#"mkdir -p /srv/tree/DEBIAN; cd /srv
printf '#!/bin/sh\necho >>/srv/installs; while [ -e /srv/hold ]; do echo waiting; sleep 0.05; done\n' >tree/DEBIAN/postinst
chmod 755 tree/DEBIAN/postinst
for version in 0 1; do
  printf 'Package: slow\nVersion: %s\nArchitecture: all\nMaintainer: Nobody\nDescription: A test\n' $version >tree/DEBIAN/control
  dpkg-deb -Znone --build tree slow$version.deb
done
rm -rf /etc/apt/sources.list* /etc/apt/apt.conf.d/* /var/lib/apt/lists/* /var/lib/apt/extended_states
dpkg-query -s dpkg | grep -v -i depends >status; mv status /var/lib/dpkg/status; : >/var/lib/dpkg/triggers/File"#;

pub const INSTALLED: &str = "dpkg-query -s slow | grep -q 'install ok installed'";

const WAIT: &str = "shell: echo >>/srv/runs; until test -e /srv/go; do sleep 0.05; done; echo over";

/// One round of the random test. Every step leaves a trace that shows if it ran twice, or not whole.
const ROUND: &str = r#"
- shell: echo {{ round }}.{{ item }} >>/srv/runs; seq {{ item * 9000 }}
  loop: [1, 2, 3, 4]
  register: counted
- assert: {that: "counted.results | map(attribute='stdout_lines') | map('length') | list == [9000, 18000, 27000, 36000]"}
- copy: {src: part, dest: "/srv/data/{{ round }}"}
- fetch: {src: "/srv/data/{{ round }}", dest: "back/{{ round }}", flat: true}
- lineinfile: {path: /srv/lines, line: "{{ round }}.{{ item }}", create: true}
  loop: [1, 2, 3, 4]
- apt: {deb: "/srv/slow{{ round % 2 }}.deb", allow_downgrade: true}
"#;

pub fn play(keywords: &str, tasks: &str) -> String {
    format!("[{{hosts: node1, gather_facts: false, tasks: [{tasks}], {keywords}}}]")
}

impl Scene {
    /// With so long a timeout, an agent that is left waiting would be there for two hours.
    pub(super) fn start_patiently(&self) -> std::process::Child {
        spawn(&mut self.project.command(["run", "-i", "hosts", "-T", "600", "site.yml"]))
    }

    pub(super) fn until_no_agent(&self) {
        self.until(&format!("[ -z \"{AGENTS}\" ]"));
    }
}

#[test]
fn two_hundred_cuts_at_random_points_change_no_result() {
    const ROUNDS: usize = 4;
    let include =
        "include_tasks: round.yml, loop: '{{ range(first | int, first | int + 2) }}', loop_control: {loop_var: round}";
    let plays =
        [play("", &format!("{{{include}}}")), play(BECOME, &format!("{{{}}}", include.replace("| int", "| int + 2")))];
    let scene = Scene::new(&plays.join("").replace("][", ", "));
    let mut random = Rng::with_seed(200);
    let part: Vec<u8> = (0..1 << 20).map(|_| random.u8(..)).collect();
    scene.project.write("part", &part);
    scene.project.write("round.yml", ROUND);
    scene.fleet.shell(1, PACKAGES);
    // An upload of the agent starts anew when it is cut, and is longer than any of these connections.
    scene.project.playbox("adhoc -i hosts node1 -m ping -e ansible_user=deploy").succeeds();
    let mut spares_login = false;
    scene.proxy.plan(move || {
        // A login is about 25 packets. One that is cut is followed by one that is not, so that the run gets on.
        let packets = if std::mem::take(&mut spares_login) || random.u8(..6) > 0 { 30..70 } else { 1..30 };
        spares_login = packets.start == 1;
        let later = Fault::CutLater(Duration::from_millis(random.u64(..80)));
        (random.usize(packets), if random.u8(..3) == 0 { later } else { Fault::Cut })
    });
    let mut rounds = 0;
    while scene.proxy.faults() < 200 {
        let run = scene.project.playbox(&format!("run -i hosts site.yml -e first={rounds}")).succeeds();
        run.recaps("node1", &format!("changed={} unreachable=0 failed=0", 5 * ROUNDS));
        rounds += ROUNDS;
    }
    let trace: String = (0..rounds).flat_map(|round| (1..=4).map(move |item| format!("{round}.{item}\n"))).collect();
    assert_eq!([scene.fleet.shell(1, "cat /srv/runs"), scene.fleet.shell(1, "cat /srv/lines")], [trace.clone(), trace]);
    let counts = scene.fleet.shell(1, &format!("{INSTALLED} && wc -l </srv/installs && ls -A /srv/data | wc -l"));
    assert_eq!(counts, format!("{rounds}\n{rounds}\n"));
    for round in 0..rounds {
        assert!(std::fs::read(scene.project.path(&format!("back/{round}"))).unwrap() == part, "round {round}");
    }
}

#[test]
fn a_transfer_goes_on_after_a_cut_a_silence_or_a_killed_session() {
    let (scene, mut random) = (Scene::new(&COPY.replace("all", "node1")), Rng::with_seed(9));
    let sum = Run::of(&mut scene.project.program("sh", ["-c", "cksum <new"])).stdout;
    for fault in [Some(Fault::Cut), Some(Fault::Silence), None] {
        let (fleet, (striking, struck)) = (scene.fleet.clone(), std::sync::mpsc::channel());
        scene.proxy.after(somewhere(&mut random), move || {
            striking.send(()).unwrap();
            fault.or_else(|| (fleet.hang_up(), None).1)
        });
        Run::finish(scene.start()).succeeds().recaps("node1", "ok=1 changed=1");
        struck.try_recv().unwrap();
        assert_eq!(scene.fleet.shell(1, "cksum </srv/data/file; ls -A /srv/data"), format!("{sum}file\n"));
        scene.until_no_agent();
    }
}

#[test]
fn a_command_outlasts_an_outage_and_a_killed_ssh_and_runs_once() {
    for keywords in ["", BECOME] {
        let scene = Scene::new(&play(keywords, &format!("{{{WAIT}, register: done}}, {{debug: var=done.stdout}}")));
        let child = scene.start_patiently();
        scene.until("[ -e /srv/runs ]");
        let ssh = Run::of(scene.project.program("pgrep", ["-x", "ssh", "-P"]).arg(child.id().to_string())).succeeds();
        scene.proxy.refuse(true);
        signal("-KILL", ssh.stdout.trim().parse().unwrap());
        eventually(|| scene.proxy.refusals() > 2);
        scene.fleet.shell(1, "touch /srv/go");
        scene.proxy.refuse(false);
        Run::finish(child).succeeds().shows(r#""done.stdout": "over""#);
        assert_eq!(scene.fleet.shell(1, "wc -l </srv/runs"), "1\n");
        scene.until_no_agent();
    }
}

#[test]
fn between_tasks_an_outage_is_waited_out_and_a_reboot_is_a_new_login() {
    let pause = |name| {
        format!("{{local_action: shell touch {name}; until test -e {name}.go; do sleep 0.05; done, become: false}}")
    };
    let agent = "shell: echo $PPID >>/srv/agents";
    let scene = Scene::new(&play(BECOME, &[agent, &pause("cut"), agent, &pause("boot"), agent].join(", ")));
    let child = scene.start_patiently();
    eventually(|| scene.project.path("cut").exists());
    scene.proxy.refuse(true);
    scene.proxy.strike(Fault::Cut);
    eventually(|| scene.proxy.refusals() > 0);
    scene.project.write("cut.go", "");
    eventually(|| scene.proxy.refusals() > 8);
    scene.proxy.refuse(false);
    eventually(|| scene.project.path("boot").exists());
    scene.fleet.reboot(1);
    scene.project.write("boot.go", "");
    Run::finish(child).succeeds().recaps("node1", "ok=5");
    assert_eq!(scene.fleet.shell(1, "wc -l </srv/agents"), "3\n");
    scene.until_no_agent();
}

#[test]
fn a_host_that_stays_away_is_unreachable_and_its_package_manager_finishes() {
    let scene = Scene::new(&play(BECOME, "apt: {deb: /srv/slow1.deb}"));
    scene.fleet.shell(1, &format!("{PACKAGES}; touch /srv/hold"));
    let child = scene.start();
    scene.until("[ -e /srv/installs ]");
    scene.proxy.refuse(true);
    scene.proxy.strike(Fault::Cut);
    let run = Run::finish(child).exits(4).shows("was lost. Trying to log in again");
    run.shows("did not come back within 12 seconds").recaps("node1", "unreachable=1");
    // The hosts share one list of sockets, so this looks for one that the agent has open.
    let sockets = format!("for agent in {AGENTS}; do readlink /proc/$agent/fd/* | tr -dc '0-9\\n' | grep .; done");
    scene.until(&format!("! grep @playbox-agent- /proc/net/unix | cut -d' ' -f7- | grep -qwF \"$({sockets})\""));
    scene.fleet.shell(1, "rm /srv/hold");
    scene.until(INSTALLED);
    scene.until_no_agent();
}

#[test]
fn a_killed_controller_leaves_a_changing_program_to_finish_and_then_no_agent() {
    let scene = Scene::new(&play(BECOME, "shell: dpkg -i /srv/slow1.deb"));
    scene.fleet.shell(1, &format!("{PACKAGES}; touch /srv/hold"));
    let child = scene.start_patiently();
    scene.until("[ -e /srv/installs ]");
    signal("-KILL", child.id());
    Run::finish(child);
    scene.fleet.shell(1, "sleep 5; rm /srv/hold");
    scene.until(INSTALLED);
    scene.until_no_agent();
}

#[test]
fn a_package_manager_finishes_after_an_interrupt_or_a_timeout() {
    for (keyword, status) in [("timeout: 0", 99), ("timeout: 15", 2)] {
        let scene = Scene::new(&play(BECOME, &format!("{{apt: {{deb: /srv/slow1.deb}}, {keyword}}}")));
        scene.fleet.shell(1, &format!("{PACKAGES}; touch /srv/hold"));
        let child = scene.start_patiently();
        scene.until("[ -e /srv/installs ]");
        if status == 99 {
            signal("-INT", child.id());
        }
        Run::finish(child).exits(status);
        scene.until_no_agent();
        scene.fleet.shell(1, "sleep 2; rm /srv/hold");
        scene.until(INSTALLED);
    }
}

#[test]
fn an_interrupt_during_an_outage_ends_the_run() {
    let scene = Scene::new(&play("", WAIT));
    let child = scene.start_patiently();
    scene.until("[ -e /srv/runs ]");
    scene.proxy.refuse(true);
    scene.proxy.strike(Fault::Cut);
    eventually(|| scene.proxy.refusals() > 0);
    signal("-INT", child.id());
    Run::finish(child).exits(99).shows("PLAY RECAP");
    eventually(|| !scene.has_ssh());
}

#[test]
fn a_quiet_command_outlasts_any_number_of_cuts() {
    let scene = Scene::new(&play("", WAIT));
    let child = scene.start_patiently();
    scene.until("[ -e /srv/runs ]");
    let (connected, connections) = std::sync::mpsc::channel();
    scene.proxy.plan(move || (connected.send(()), (usize::MAX, Fault::Cut)).1);
    for _ in 0..12 {
        scene.proxy.strike(Fault::Cut);
        connections.recv_timeout(Duration::from_secs(60)).unwrap();
        // The second agent is there for as long as it lends its login to the first.
        scene.until(&format!("[ $(echo {AGENTS} | wc -w) = 2 ] && sleep 0.2"));
    }
    scene.fleet.shell(1, "touch /srv/go");
    Run::finish(child).succeeds();
}

#[test]
fn an_agent_that_answers_over_no_login_is_given_up_on() {
    let scene = Scene::new(&play(BECOME, "shell: kill -STOP $PPID"));
    Run::finish(scene.start()).exits(4).shows("Each new login was lost in turn");
}

#[test]
fn a_forwarded_ssh_agent_works_again_after_a_cut() {
    let list = "command: ssh-add -l";
    let scene = Scene::new(&play("vars: {ansible_ssh_extra_args: -A}", &[list, WAIT, list].join(", ")));
    let text = format!(
        "ssh-add -q {} && exec {} run -i hosts site.yml",
        scene.fleet.path("key").display(),
        playbox_tests::playbox().display()
    );
    let child = spawn(&mut scene.project.program("ssh-agent", ["sh", "-c", &text]));
    scene.until("[ -e /srv/runs ]");
    scene.proxy.strike(Fault::Cut);
    scene.fleet.shell(1, "touch /srv/go");
    Run::finish(child).succeeds().recaps("node1", "ok=3");
}
