//! Faults in the middle of a transfer or a command. Each must end with a clear message, the right exit
//! code and a true recap, leave no file half written, spare the other hosts, and converge on a rerun.

mod cuts;
mod jobs;

use std::fs;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use fastrand::Rng;
use playbox_tests::{Fault, Fleet, Project, Proxy, Run};

const SIZE: usize = 24 << 20;
const RUN: [&str; 6] = ["run", "-i", "hosts", "-T", "2", "site.yml"];
const COPY: &str = "[{hosts: all, gather_facts: false, tasks: [copy: {src: new, dest: /srv/data/file}]}]";
const AGENTS: &str = "$(grep -ls '^[0-9]* (agent-.*) [^Z]' /proc/[0-9]*/stat | cut -d/ -f3)";

const SWEEPER: &str = "grep -qs 'kill -TER[M]' /proc/[0-9]*/cmdline";

/// Two hosts with an old file and a cached agent. The first is reached through a proxy.
struct Scene {
    fleet: Arc<Fleet>,
    proxy: Proxy,
    project: Project,
}

impl Scene {
    fn new(playbook: &str) -> Self {
        let fleet = Arc::new(Fleet::up(2));
        let proxy = Proxy::start(&fleet);
        let mut content = vec![0; SIZE];
        Rng::with_seed(1).fill(&mut content);
        let inventory = fleet.inventory().replace("node1 ", &format!("node1 ansible_port={} ", proxy.port));
        let project = Project::new().file("hosts", inventory).file("new", content).file("site.yml", playbook);
        project.playbox("adhoc -i hosts all -m file -a 'path=/srv/data state=directory'").succeeds();
        Self { fleet, proxy, project }
    }

    fn start(&self) -> Child {
        for number in [1, 2] {
            self.fleet.shell(number, "echo old >/srv/data/file || true");
        }
        spawn(&mut self.project.command(RUN))
    }

    fn until(&self, condition: &str) {
        self.fleet.shell(
            1,
            &format!(
                "for try in $(seq 600); do if {condition}; then exit; fi; sleep 0.1; done; ls -A /srv/data; exit 1"
            ),
        );
    }

    fn has_ssh(&self) -> bool {
        is_running(&format!("Port={}\0", self.proxy.port))
    }

    /// The old file is whole and alone, nothing of playbox runs on, and a rerun brings the new one.
    fn recovers(&self) {
        self.until(&format!("[ -z \"{AGENTS}\" ]"));
        assert_eq!(self.fleet.shell(1, "cat /srv/data/file; ls -A /srv/data"), "old\nfile\n");
        Run::of(&mut self.project.command(RUN)).succeeds().recaps("node1", "changed=1");
        let sum = Run::of(Command::new("sh").args(["-c", "cksum <new"]).current_dir(self.project.root())).stdout;
        assert_eq!([1, 2].map(|number| self.fleet.shell(number, "cksum </srv/data/file")), [sum.clone(), sum]);
    }
}

fn signal(name: &str, process: u32) {
    Run::of(Command::new("kill").args([name, &process.to_string()])).succeeds();
}

/// Whether a process has this text among its arguments.
fn is_running(text: &str) -> bool {
    let has_text =
        |entry: fs::DirEntry| fs::read_to_string(entry.path().join("cmdline")).is_ok_and(|words| words.contains(text));
    fs::read_dir("/proc").unwrap().flatten().any(has_text)
}

#[track_caller]
fn eventually(condition: impl Fn() -> bool) {
    assert!((0..3000).any(|_| condition() || {
        std::thread::sleep(std::time::Duration::from_millis(20));
        false
    }));
}

fn spawn(command: &mut Command) -> Child {
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn somewhere(random: &mut Rng) -> usize {
    random.usize(100_000..SIZE - (1 << 20))
}

#[test]
fn a_transfer_loses_its_agent_or_its_host() {
    let (scene, mut random) = (Scene::new(COPY), Rng::with_seed(7));
    type Strike = fn(&Fleet) -> Option<Fault>;
    let strikes: [Strike; 2] = [
        |fleet| {
            fleet.shell(1, &format!("kill -9 {AGENTS}"));
            None
        },
        |fleet| {
            fleet.reboot(1);
            None
        },
    ];
    for strike in strikes {
        let fleet = scene.fleet.clone();
        let (striking, struck) = std::sync::mpsc::channel::<()>();
        scene.proxy.after(somewhere(&mut random), move || (strike(&fleet), drop(striking)).0);
        let run = Run::finish(scene.start()).exits(4).shows("node1]: UNREACHABLE!");
        run.recaps("node1", "ok=0 changed=0 unreachable=1").recaps("node2", "ok=1 changed=1");
        // The run may end before the host is up again.
        struck.recv().unwrap_err();
        scene.recovers();
    }
}

#[test]
fn a_command_is_not_rerun_after_its_host_reboots() {
    let task = "shell: echo >>/srv/runs; [ $(hostname) = node2 ] || [ -e /srv/quick ] || sleep 600";
    let scene = Scene::new(&format!("- hosts: all\n  gather_facts: false\n  tasks:\n  - {task}"));
    let child = scene.start();
    scene.until("[ -e /srv/runs ]");
    scene.fleet.reboot(1);
    Run::finish(child).exits(4).recaps("node1", "changed=0 unreachable=1").recaps("node2", "changed=1");
    assert_eq!(scene.fleet.shell(1, "touch /srv/quick; wc -l </srv/runs"), "1\n");
    Run::finish(scene.start()).succeeds();
}

#[test]
fn a_play_goes_on_once_the_host_that_it_rebooted_is_back() {
    let reboot = r#"{reboot_command: /bin/touch /srv/asked, boot_time_command: "cut -d' ' -f22 /proc/1/stat"}"#;
    let tasks = format!("[command: touch /dev/shm/before, reboot: {reboot}, command: test ! -e /dev/shm/before]");
    let scene = Scene::new(&format!("[{{hosts: node2, gather_facts: false, tasks: {tasks}}}]"));
    let child = scene.start();
    scene.fleet.shell(2, "for try in $(seq 600); do [ -e /srv/asked ] && break; sleep 0.1; done");
    scene.fleet.reboot(2);
    Run::finish(child).succeeds().recaps("node2", "ok=3 changed=3");
}

/// A copy of a disk that is in use is what a power cut would leave. The mount option takes away ext4's own
/// care for renamed files, which XFS and others lack.
#[test]
fn a_power_cut_leaves_a_replaced_file_whole() {
    let scene = Scene::new(&COPY.replace("all", "node1"));
    scene.fleet.shell(
        1,
        "mknod /dev/loop-control c 10 237; for number in $(seq 0 63); do mknod /dev/loop$number b 7 $number; done
        truncate -s 100M /srv/disk && mkfs.ext4 -q /srv/disk && mount -o loop,noauto_da_alloc /srv/disk /srv/data",
    );
    Run::finish(scene.start()).succeeds();
    let cut =
        "sync /srv/data && cp /srv/disk /srv/left && mount -o loop /srv/left /mnt && cmp /mnt/file /srv/data/file";
    scene.fleet.shell(1, cut);
}

#[test]
fn a_transfer_is_interrupted_or_loses_its_controller() {
    let (scene, mut random) = (Scene::new(COPY), Rng::with_seed(8));
    for name in ["-INT", "-TERM", "-KILL"] {
        let (reached, wait) = std::sync::mpsc::channel();
        let (resume, held) = std::sync::mpsc::channel::<()>();
        // Early enough that the buffers on the way cannot hold the rest.
        scene.proxy.after(somewhere(&mut random) / 8, move || reached.send(()).map(|()| held.recv()).ok().and(None));
        let child = scene.start();
        wait.recv().unwrap();
        signal(name, child.id());
        std::thread::sleep(std::time::Duration::from_millis(300));
        drop(resume);
        let run = Run::finish(child);
        if name != "-KILL" {
            run.exits(99).shows("PLAY RECAP").hides("changed: [node1]");
        }
        scene.recovers();
        assert!(!scene.has_ssh(), "an ssh is left after {name}");
    }
}

#[test]
fn a_full_or_read_only_disk_fails_its_host_alone() {
    let scene = Scene::new(COPY);
    scene.fleet.shell(1, "mount -t tmpfs -o size=5m tmpfs /srv/data");
    Run::finish(scene.start()).exits(2).shows("No space left").recaps("node1", "failed=1").recaps("node2", "changed=1");
    scene.fleet.shell(1, "mount -o remount,ro,size=100m /srv/data");
    Run::finish(scene.start()).exits(2).shows("Read-only file system").recaps("node1", "failed=1");
    scene.fleet.shell(1, "mount -o remount,rw /srv/data");
    scene.recovers();
}

#[test]
fn a_command_is_stopped_by_a_signal() {
    let task = r#"shell: "trap '' TERM; echo $$ >>/srv/runs; [ -e /srv/quick ] || exec sleep 600""#;
    let scene = Scene::new(&format!("[{{hosts: node1, gather_facts: false, tasks: [{task}]}}]"));
    let gone = format!("[ -z \"{AGENTS}\" ] && ! grep -qs ') [^Z] ' /proc/$(tail -n 1 /srv/runs)/stat");
    for signals in [1, 2] {
        let child = scene.start();
        scene.until(&format!("[ \"$(cat /srv/runs | wc -l)\" = {signals} ]"));
        ["-TERM", "-INT"][..signals].iter().for_each(|name| signal(name, child.id()));
        Run::finish(child).exits(99).shows(if signals == 1 { "PLAY RECAP" } else { "" });
        scene.until(&gone);
    }
    assert_eq!(scene.fleet.shell(1, "touch /srv/quick; wc -l </srv/runs"), "2\n");
    Run::finish(scene.start()).succeeds();
}

#[test]
fn an_upload_of_the_agent_that_is_cut_is_made_again_and_leaves_nothing() {
    let scene = Scene::new(COPY);
    scene.fleet.shell(1, "rm -rf /root/.cache/playbox-agents /var/tmp/playbox-agents-0");
    scene.proxy.after(400_000, || Some(Fault::Cut));
    Run::finish(scene.start()).succeeds().recaps("node1", "changed=1");
    scene.until("[ $(ls -A /root/.cache/playbox-agents | wc -l) = 1 ]");
}

#[test]
fn a_killed_agent_takes_its_program_and_its_temporary_files_with_it() {
    let tasks = "[{script: wait.sh, ignore_unreachable: true}, unarchive: {src: new, dest: /srv/data}]";
    let play = "hosts: node1, gather_facts: false, become: true, become_user: deploy, environment: {TMPDIR: /srv/t}";
    let scene = Scene::new(&format!("[{{{play}, tasks: {tasks}}}]"));
    scene.project.write("wait.sh", "#!/bin/sh\necho $$ \"$0\" >/srv/t/program; sleep 600");
    scene.fleet.shell(1, "install -d -m 777 /srv/t");
    let fleet = scene.fleet.clone();
    scene.proxy.after(SIZE / 2, move || {
        fleet.shell(1, &format!("until [ -e /srv/t/playbox-task-* ]; do sleep 0.1; done; kill -9 {AGENTS}"));
        None
    });
    let child = scene.start();
    scene.until(&format!("[ -s /srv/t/program ] && {SWEEPER}"));
    scene.fleet.shell(1, &format!("kill -9 {AGENTS}"));
    Run::finish(child).exits(4).recaps("node1", "unreachable=1 ignored=1");
    scene.until("read pid file </srv/t/program; ! grep -qs ') [^Z] ' /proc/$pid/stat && [ ! -e $file ]");
    scene.until("[ $(ls -A /srv/t) = program ]");
}

#[test]
fn the_handlers_of_a_host_that_is_lost_are_named() {
    let tasks = "[{command: 'true', notify: Restart}, {shell: 'kill -9 $PPID'}]";
    let scene = Scene::new(&format!(
        "[{{hosts: node1, gather_facts: false, tasks: {tasks}, handlers: [{{name: Restart, ping: }}]}}]"
    ));
    Run::finish(scene.start()).exits(4).shows("Its agent is gone").shows("the handler `Restart` did not run on node1");
}

#[test]
fn a_second_interrupt_leaves_no_ssh_waiting_on_a_silent_host() {
    let scene = Scene::new("[{hosts: node1, gather_facts: false, tasks: [shell: touch /srv/started; sleep 600]}]");
    let child = spawn(&mut scene.project.command(["run", "-i", "hosts", "-T", "600", "site.yml"]));
    scene.until("[ -e /srv/started ]");
    let (silenced, wait) = std::sync::mpsc::channel();
    scene.proxy.after(1, move || silenced.send(()).ok().and(Some(Fault::Silence)));
    signal("-INT", child.id());
    wait.recv().unwrap();
    signal("-INT", child.id());
    Run::finish(child).exits(99);
    eventually(|| !scene.has_ssh());
}

#[test]
fn a_local_program_is_stopped_however_the_controller_ends() {
    for signals in [&["-HUP", "-HUP"][..], &["-TERM", "-INT"], &["-KILL"]] {
        let task = r#"shell: "trap '' TERM; echo $$ >next; mv next pid; sleep 600; : {{ playbook_dir }}""#;
        let project =
            Project::new().file("site.yml", format!("[{{hosts: localhost, gather_facts: false, tasks: [{task}]}}]"));
        // The tests themselves may be under `nohup`.
        let words = ["--default-signal=HUP", playbox_tests::playbox().to_str().unwrap(), "run", "site.yml"];
        let child = spawn(&mut project.program("env", words));
        eventually(|| {
            project.path("pid").exists() && is_running(&format!("playbox-sweeper\0{}\0", project.read("pid").trim()))
        });
        signals.iter().for_each(|name| signal(name, child.id()));
        let run = Run::finish(child);
        if signals[0] == "-HUP" {
            run.exits(99).recaps("localhost", "failed=1");
        }
        eventually(|| !is_running(&format!(": {}", project.root().display())));
    }
}

#[test]
fn an_interrupted_run_claims_nothing_that_it_did_not_do() {
    let stopped = "shell: touch started; sleep 600";
    let interrupt = |tasks: &str, name| {
        let play = format!(
            "[{{hosts: localhost, gather_facts: false, tasks: [{tasks}], handlers: [{{name: Restart, ping: }}]}}]"
        );
        let project = Project::new().file("site.yml", play).env("ANSIBLE_RETRY_FILES_ENABLED", "true");
        let child = spawn(
            &mut project.program("nohup", [playbox_tests::playbox().to_str().unwrap(), "run", "--summary", "site.yml"]),
        );
        eventually(|| project.path("started").exists());
        signal(name, child.id());
        project.write("signalled", "");
        Run::finish(child).hides("--limit")
    };
    for task in [
        format!("{{{stopped}, ignore_errors: true}}"),
        format!("{{{stopped}, ignore_errors: true, loop: [1]}}"),
        format!("{{block: [{stopped}], rescue: [ping: ]}}"),
    ] {
        (interrupt(&format!("{{command: 'true', notify: Restart}}, {task}"), "-INT").exits(99))
            .recaps("localhost", "ok=1 failed=1 rescued=0 ignored=0")
            .shows("the handler `Restart` did not run on localhost");
    }
    interrupt("shell: touch started; until test -e signalled; do sleep 0.1; done", "-HUP").succeeds();
}

#[test]
fn a_fetch_that_the_controller_has_no_room_for_keeps_the_old_file() {
    let scene = Scene::new(
        "[{hosts: node1, gather_facts: false, tasks: [fetch: {src: /srv/big, dest: got/file, flat: true}]}]",
    );
    scene.fleet.shell(1, "truncate -s 20M /srv/big");
    scene.project.write("got/file", "old");
    let text = format!("ulimit -f 10000; exec {} {}", playbox_tests::playbox().display(), RUN.join(" "));
    Run::of(&mut scene.project.program("sh", ["-c", &text])).exits(2).shows("File too large");
    assert_eq!(
        (scene.project.read("got/file"), fs::read_dir(scene.project.path("got")).unwrap().count()),
        ("old".into(), 1)
    );
    Run::finish(scene.start()).succeeds().recaps("node1", "changed=1");
}

#[test]
fn output_without_end_or_sense_and_a_daemon_that_holds_it() {
    let tasks = r#"
    - {command: head -c 3000000000 /dev/zero, ignore_errors: true}
    - {shell: "printf '\\377\\000\\033[2J'", register: binary}
    - shell: sleep 600 & echo started
    - debug: {var: binary.stdout}"#;
    let scene = Scene::new(&format!("- hosts: node1\n  gather_facts: false\n  tasks:{tasks}"));
    Run::finish(scene.start()).succeeds().shows("256 MiB").hides("\x1b").recaps("node1", "ok=4 failed=0 ignored=1");
}

#[test]
fn runs_at_once_share_cold_caches_and_a_damaged_one_heals() {
    let fleet = Fleet::up(2);
    for number in [1, 2] {
        fleet.shell(number, "rm -rf /root/.cache/playbox-agents /var/tmp/playbox-agents-0");
    }
    let project = Project::new().file("hosts", fleet.inventory());
    let ping = || {
        spawn(
            project.command(["adhoc", "-i", "hosts", "all", "-m", "ping"]).env("XDG_CACHE_HOME", project.path("cache")),
        )
    };
    for child in [(); 5].map(|()| ping()) {
        Run::finish(child).succeeds();
    }
    assert_eq!(fleet.shell(1, "ls /root/.cache/playbox-agents | wc -l"), "1\n");

    let compiled = Run::of(Command::new("find").arg(project.path("cache")).args(["-type", "f"])).stdout;
    let whole = fs::read(compiled.trim()).expect("one compiled module");
    let mut flipped = whole.clone();
    flipped[whole.len() / 4] ^= 0xff;
    for damaged in [&[][..], &whole[..whole.len() / 2], &flipped] {
        fs::write(compiled.trim(), damaged).unwrap();
        Run::finish(ping()).succeeds();
        assert!(fs::read(compiled.trim()).unwrap() != damaged);
    }
}
