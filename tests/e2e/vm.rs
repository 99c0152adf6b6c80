//! What needs a kernel of its own, in one emulated machine: Docker, SELinux, modules, a reboot, a cgroup and a power cut.

use std::net::TcpListener;
use std::process::Command;

use playbox_tests::{Project, Run, playbox, repository};

/// The machine of `lab/vm`, which is stopped on drop.
struct Machine(Project);

impl Machine {
    fn script(&self, action: &str) -> Command {
        let mut command = Command::new(repository().join("tests/lab/vm"));
        command.arg(action).arg(self.0.path("vm"));
        command
    }

    #[track_caller]
    fn playbox(&self, words: &[&str]) -> Run {
        // `Run::of` has a time limit, which emulation on a busy machine would pass.
        let mut command = self.0.command(words);
        let output = command.args(["-i", "vm/inventory.ini", "-e", "ansible_ssh_timeout=300"]).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Run { code: output.status.code(), stdout, stderr }.succeeds()
    }

    #[track_caller]
    fn play(&self, name: &str, variables: &str) -> Run {
        self.playbox(&[
            "run",
            "-e",
            variables,
            &format!("{}/tests/e2e/playbooks/vm/{name}.yml", repository().display()),
        ])
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        // A panic here would hide the failure that is already unwinding.
        let _ = self.script("down").output();
    }
}

#[test]
fn docker_selinux_a_reboot_a_memory_limit_and_a_power_cut() {
    let project =
        Project::new().env("PATH", &format!("{}:{}", std::env::var("PATH").unwrap(), *crate::python::ANSIBLE));
    let machine = Machine((0..100).fold(project, |project, name| project.file(&format!("tree/{name}"), "kept\n")));
    let port = TcpListener::bind("127.0.0.1:0").and_then(|listener| listener.local_addr()).unwrap().port();
    let started = machine.script("up").arg(port.to_string()).output().unwrap();
    assert!(started.status.success(), "{}", String::from_utf8_lossy(&started.stderr));

    machine.play("docker", "ansible_python_interpreter=/nowhere");
    machine.play("selinux", "{}");
    machine.play("python", "{}");
    machine.play("memory", &format!("binary='{}'", playbox().display()));
    machine.play("writes", &format!("tree='{}'", machine.0.path("tree").display()));
    assert!(machine.script("cut").status().unwrap().success());
    let count = "[{hosts: vm1, gather_facts: false, tasks: [{shell: 'echo found $(cat /srv/cut/* | grep -c kept)'}]}]";
    machine.0.write("count.yml", count);
    machine.playbox(&["run", "-v", "count.yml"]).shows("found 102");
}
