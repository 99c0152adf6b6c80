//! The `docker`, `podman` and `kubectl` connections, through a stand-in that enters a root with only BusyBox.

use std::process::Command;

use playbox_tests::{Project, Run};

const BUILD: &str = r#"set -e
mkdir -p root/bin root/dev root/proc root/tmp root/srv
cp "$(command -v busybox)" root/bin/busybox
ldd root/bin/busybox | grep -o '/[^ ]*' | xargs -r cp --parents -t root
chroot root /bin/busybox --install -s /bin
touch root/dev/null
ln -s docker bin/podman
ln -s docker bin/kubectl"#;

/// Logs the words before the shell, and knows only the container `shop`.
const ENGINE: &str = r#"#!/bin/sh
cd "$(dirname "$0")/.." || exit
words=$(basename "$0")
while [ "$1" != /bin/sh ]; do words="$words $1"; shift; done
echo "$words$LOCAL" >>calls
case $words in *" shop" | *" shop --") ;; *) echo "Error: No such container" >&2; exit 1 ;; esac
exec unshare --mount --pid --fork sh -c 'mount --bind /dev/null root/dev/null && mount -t proc proc root/proc &&
  { [ ! -e frozen ] || mount --rbind -o ro root root; } && exec env -i PATH=/bin "$(command -v chroot)" root "$@"' sh "$@"
"#;

const PLAYBOOK: &str = "
- hosts: all
  tasks:
    - copy: {content: '{{ ansible_facts.system }}', dest: /srv/note}
    - raw: cat /srv/note; exit 3
      register: said
      failed_when: said.rc != 3 or said.stdout != 'Linux'
";

fn project() -> Project {
    let project = Project::new().script("bin/docker", ENGINE).file("site.yml", PLAYBOOK);
    Run::of(Command::new("sh").args(["-c", BUILD]).current_dir(project.root())).succeeds();
    let path = format!("{}:{}", project.path("bin").display(), std::env::var("PATH").expect("a search path"));
    project.env("PATH", &path)
}

#[test]
fn each_engine_carries_the_agent_to_a_bare_busybox_in_one_exec() {
    let project = project();
    for (host, call) in [
        (
            "shop ansible_connection=community.docker.docker ansible_user=root ansible_docker_extra_args='--context here' \
             ansible_docker_privileged=true ansible_docker_working_dir=/srv ansible_docker_extra_env=\"{'A': 'b c'}\"",
            "docker --context here exec -i --user=root --privileged --workdir=/srv --env=A=b c shop",
        ),
        ("web ansible_connection=podman ansible_host=shop", "podman exec -i shop"),
        (
            "web ansible_connection=kubectl ansible_kubectl_pod=shop ansible_kubectl_namespace=live ansible_user=nobody \
             ansible_kubectl_validate_certs=no ansible_kubectl_local_env_vars=\"{'LOCAL': ' set'}\"",
            "kubectl exec -i --namespace=live --insecure-skip-tls-verify=true shop -- set",
        ),
    ] {
        project.write("hosts", host);
        project.write("calls", "");
        project.write("root/srv/note", "");
        project.playbox("run -i hosts site.yml").succeeds();
        assert_eq!(project.read("calls").trim_end(), call);
        assert_eq!(project.read("root/srv/note"), "Linux");
    }
}

#[test]
fn a_missing_container_is_unreachable_and_unsafe_settings_are_refused() {
    let project = project();
    for task in ["-m ping", "-m raw -a true"] {
        project
            .playbox(&format!("adhoc -i gone, all -c docker {task}"))
            .exits(4)
            .shows("via docker: Error: No such container");
    }
    project
        .playbox("adhoc -i shop, all -c podman -m ping -e ansible_host=--latest")
        .exits(4)
        .shows("cannot begin with");
    project
        .playbox("adhoc -i shop, all -c kubectl -m ping -e ansible_kubectl_token=hidden")
        .exits(2)
        .shows("kubeconfig");
}

#[test]
fn raw_works_in_a_container_that_cannot_hold_the_agent() {
    let project = project().file("frozen", "");
    project.playbox("adhoc -i shop, all -c docker -m ping").exits(2).shows("must be writable");
    project.playbox("adhoc -i shop, all -c docker -m raw -a 'echo $((6 * 7))'").succeeds().shows("\n42\n");
}

#[test]
fn a_policy_refuses_containers() {
    let project =
        project().file("../policy.yml", "version: 1\nfiles: {write: [.]}\nprograms: true\nmodules: [builtin]\n");
    for task in ["-m ping", "-m raw -a true"] {
        project
            .playbox(&format!("adhoc -i shop, all -c docker {task} --policy ../policy.yml"))
            .exits(2)
            .shows("enter shop by docker");
    }
    assert!(!project.path("calls").exists());
}

#[test]
fn rsync_reaches_a_container_through_its_exec() {
    let project = project().file("hosts", "shop ansible_connection=docker").file("site/page", "page");
    let sync = |more: &str| {
        project.playbox(&format!("adhoc -i hosts shop -m synchronize -a 'src=site/ dest=/srv/site {more}'"))
    };
    sync("").exits(2).shows("shop could not start it");
    let install =
        "cp $(command -v rsync) root/bin; ldd root/bin/rsync | grep -o '/[^ ]*' | xargs -r cp --parents -t root";
    Run::of(Command::new("sh").args(["-ec", install]).current_dir(project.root())).succeeds();
    sync("dest_port=22").exits(2).shows("dest_port is for SSH");
    sync("").succeeds();
    assert_eq!(project.read("root/srv/site/page"), "page");
}
