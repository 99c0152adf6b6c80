//! The Kubernetes modules against a real API server, and against a stand-in for faults that it cannot be made to show.

mod access;

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use playbox_tests::{Fleet, Project, Response, Run, Server, Service};
use serde_json::json;

fn add_nodes(cluster: &Service) {
    cluster.shell(r#"for n in 1 2 3; do echo "{apiVersion: v1, kind: Node, metadata: {name: node$n}}"; echo ---; done | sed '1i---' | kubectl create -f -"#);
}

fn set_ready(cluster: &Service, nodes: &str, status: &str) {
    let patch = json!({"status": {"conditions": [{"type": "Ready", "status": status, "reason": "Testing"}]}});
    cluster.shell(&format!("kubectl patch node {nodes} --subresource=status -p '{patch}'"));
}

fn add_pod(cluster: &Service, name: &str, node: &str, owner: &str) {
    let owners = json!([{"apiVersion": "apps/v1", "kind": owner, "name": "owner", "uid": "1", "controller": true}]);
    let metadata =
        json!({"name": name, "labels": {"app": name}, "ownerReferences": (!owner.is_empty()).then_some(owners)});
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"nodeName": node, "containers": [{"name": "c", "image": "i"}]}});
    let status = json!({"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}});
    cluster.shell(&format!(
        "echo '{pod}' | kubectl create -f -; kubectl patch pod {name} --subresource=status -p '{status}'"
    ));
}

/// Runs playbox, and calls `release` once it has printed `sign`, which shows that it is waiting.
fn run_while_waiting(project: &Project, playbook: &str, sign: &str, release: impl FnOnce()) -> Run {
    let command = project.command(["run", playbook]);
    let mut merged = std::process::Command::new("sh");
    merged
        .args(["-c", r#""$@" 2>&1"#, "sh"])
        .arg(command.get_program())
        .args(command.get_args())
        .current_dir(project.root());
    merged.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let mut child = merged.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut stdout, mut release) = (String::new(), Some(release));
    for line in BufReader::new(child.stdout.take().unwrap()).lines() {
        stdout += &(line.unwrap() + "\n");
        release.take_if(|_| stdout.contains(sign)).into_iter().for_each(|release| release());
    }
    assert!(release.is_none(), "it never waited\n{stdout}");
    Run { code: child.wait().unwrap().code(), stdout, stderr: String::new() }
}

#[test]
fn the_examples_wait_for_nodes_and_roll_an_upgrade() {
    let (cluster, fleet) = (Service::kubernetes(), Fleet::up(2));
    let project = cluster.project().example("kubernetes").file("hosts", fleet.inventory());
    add_nodes(&cluster);
    for (playbook, sign) in
        [("wait.yml", "node3 has Ready=False (Testing)"), ("wait-with-kubectl.yml", "FAILED - RETRYING")]
    {
        cluster.shell("kubectl delete deployment --all -A");
        set_ready(&cluster, "node1 node2", "True");
        set_ready(&cluster, "node3", "False");
        let first = run_while_waiting(&project, playbook, sign, || set_ready(&cluster, "node3", "True"));
        first.succeeds().recaps("localhost", "ok=2 changed=1");
        project.playbox(&format!("run {playbook}")).succeeds().recaps("localhost", "ok=2 changed=0");
    }

    let build = r"set -e; mkdir -p /srv/apt /srv/package/DEBIAN; cd /srv/apt
        for v in 1 2; do
          printf 'Package: kubelet\nVersion: %s\nArchitecture: all\nMaintainer: none\nDescription: none\n' $v >/srv/package/DEBIAN/control
          dpkg-deb -b /srv/package $v.deb
        done
        dpkg -i 1.deb; dpkg-scanpackages . >Packages; rm -f /etc/apt/sources.list.d/*
        echo 'deb [trusted=yes] file:/srv/apt ./' >/etc/apt/sources.list && apt-get update";
    for number in [1, 2] {
        fleet.shell(number, build);
        add_pod(&cluster, &format!("web{number}"), &format!("node{number}"), "ReplicaSet");
    }
    add_pod(&cluster, "logs", "node1", "DaemonSet");
    let upgrade = "run -i hosts rolling-upgrade.yml -e grace_period=0";
    project.playbox(upgrade).succeeds().recaps("node1", "changed=3").recaps("node2", "changed=3");
    project
        .playbox(upgrade)
        .succeeds()
        .shows("ok: [node1]\n")
        .recaps("node1", "changed=2")
        .recaps("node2", "changed=2");
    assert_eq!(fleet.shell(2, "dpkg-query -W -f '${Version}' kubelet"), "2");
    assert_eq!(cluster.shell("kubectl get pod -o name; kubectl get node -o jsonpath='{..unschedulable}'"), "pod/logs");

    a_drain_respects_owners_and_budgets(&cluster, &project);
}

fn a_drain_respects_owners_and_budgets(cluster: &Service, project: &Project) {
    let drain = |options: &str| {
        format!(
            "[{{hosts: localhost, gather_facts: false, tasks: [k8s_drain: {{name: node3, delete_options: {options}}}]}}]"
        )
    };
    add_pod(cluster, "lone", "node3", "");
    project.run_playbook(&drain("{}")).exits(2).shows("default/lone has no controller");
    project.write("check.yml", drain("{force: true, terminate_grace_period: 0}"));
    project.playbox("run check.yml --check").succeeds().recaps("localhost", "changed=1");
    assert_eq!(
        cluster.shell("kubectl get pod lone -o name; kubectl get node node3 -o jsonpath='{..unschedulable}'"),
        "pod/lone"
    );

    let allow = |count: u8| {
        let status = json!({"status": {"observedGeneration": 1, "disruptionsAllowed": count, "currentHealthy": 1, "desiredHealthy": 1, "expectedPods": 1}});
        cluster.shell(&format!("kubectl patch pdb budget --subresource=status -p '{status}'"));
    };
    cluster.shell("kubectl create pdb budget --selector app=lone --min-available 1");
    allow(0);
    project.run_playbook(&drain("{force: true, wait_timeout: 1}")).exits(2).shows("Timed out evicting default/lone");
    project.write("drain.yml", drain("{force: true, wait_timeout: 100, terminate_grace_period: 0}"));
    run_while_waiting(project, "drain.yml", "waiting to evict", || allow(1)).succeeds();
    assert_eq!(cluster.shell("kubectl get pod -o name"), "pod/logs");
}

#[test]
fn objects_reach_their_state_under_every_kind_of_credentials() {
    let cluster = Service::kubernetes();
    let manifest = Server::start(|_| Response::new(200, "{kind: ConfigMap, metadata: {name: fetched}}"));
    let location = manifest.url();
    let redirect = Server::start(move |_| Response::new(302, "").header("Location", &location));
    let project = (cluster.project().file("site.yml", include_str!("playbooks/kubernetes-objects.yml"))).file(
        "templates/map.yml.j2",
        "kind: ConfigMap\nmetadata: {name: t}\ndata: {host: {{ inventory_hostname }} }\n",
    );
    let run = project.playbox(&format!("run site.yml -e manifest_url={}", redirect.url())).succeeds();
    run.shows("(hidden, new)").hides("c2Vjb25kLXNlY3JldA").hides("second-secret");

    let kubeconfig = fs::read_to_string(cluster.path("kubeconfig")).unwrap();
    let server = kubeconfig.split("server: ").nth(1).unwrap().lines().next().unwrap();
    let token = fs::read_to_string(cluster.path("tokens.csv")).unwrap().split(',').next().unwrap().to_owned();
    let credential = json!({"status": {"token": token, "expirationTimestamp": "2999-01-01T00:00:00Z"}});
    let exec = "{apiVersion: client.authentication.k8s.io/v1, command: ./helper}";
    let project = (project.script("kube/helper", &format!("#!/bin/sh\necho run >>\"$0.log\"\necho '{credential}'")))
        .file("kube/exec", format!("contexts: [{{name: exec, context: {{cluster: lab, user: exec}}}}]\nusers: [{{name: exec, user: {{exec: {exec}}}}}]"))
        .file("kube/windows", format!("\u{feff}{}", kubeconfig.replace('\n', "\r\n")));
    let read = |options: &str, environment: &str| {
        let task = format!(
            "{{k8s_info: {{kind: Namespace, name: app, {options}}}, environment: {{{environment}}}, loop: [1, 2]}}"
        );
        project.run_playbook(&format!("[{{hosts: localhost, gather_facts: false, tasks: [{task}]}}]"))
    };
    let (folder, direct) = (cluster.path("").display().to_string(), format!("host: '{server}', api_key: '{token}'"));
    read(&format!("kubeconfig: {folder}kubeconfig-cert"), "").succeeds();
    read("kubeconfig: kube/windows", "").succeeds();
    read("context: exec", &format!("KUBECONFIG: 'missing:kube/exec:{folder}kubeconfig'")).succeeds();
    assert_eq!(project.read("kube/helper.log"), "run\n");
    read("", &format!("K8S_AUTH_HOST: '{server}', K8S_AUTH_API_KEY: '{token}', K8S_AUTH_SSL_CA_CERT: {folder}ca.crt"))
        .succeeds();
    read(&direct, "").exits(2).shows("certificate").hides(&token);
    read(&format!("{direct}, validate_certs: false"), "").succeeds();
    read("impersonate_user: nobody", "").exits(2).shows("forbidden");
    read("context: staging", "").exits(2).shows("no context `staging`. It has: lab");
    read("kubeconfig: missing", "").exits(2).shows("There is no kubeconfig at missing");
}

#[test]
fn jobs_custom_resources_projects_and_every_way_in() {
    let cluster = Service::kubernetes();
    cluster.project().run_playbook(include_str!("playbooks/kubernetes-kinds.yml")).succeeds();
    a_job_is_waited_for_until_it_ends(&cluster);
    access::old_and_strong_certificates_are_presented(&cluster);
    access::the_proxy_variables_count(&cluster);
    access::a_pods_account_goes_first(&cluster);
}

fn a_job_is_waited_for_until_it_ends(cluster: &Service) {
    let time = "2020-01-01T00:00:00Z";
    let conditions = |kinds: [&str; 2]| kinds.map(|kind| json!({"type": kind, "status": "True", "reason": "Testing"}));
    let complete = json!({"startTime": time, "completionTime": time, "conditions": conditions(["SuccessCriteriaMet", "Complete"])});
    let failed = json!({"startTime": time, "conditions": conditions(["FailureTarget", "Failed"])});
    for (name, status) in [("good", complete), ("bad", failed)] {
        cluster.shell(&format!("kubectl create job {name} --image i"));
        let task = format!("k8s: {{api_version: batch/v1, kind: Job, namespace: default, name: {name}, wait: true}}");
        let project =
            cluster.project().file("job.yml", format!("[{{hosts: localhost, gather_facts: false, tasks: [{task}]}}]"));
        let end = format!(
            "kubectl patch job {name} --subresource=status -p '{}'; kubectl delete job {name}",
            json!({"status": status})
        );
        let run = run_while_waiting(&project, "job.yml", "has 0 pods active", || drop(cluster.shell(&end))).succeeds();
        assert_eq!(run.stdout.contains("has failed: Testing"), name == "bad", "{run}");
    }
}

#[test]
fn throttling_conflicts_and_broken_watches_are_ridden_out() {
    let node = |status: &str| json!({"kind": "Node", "metadata": {"name": "a"}, "status": {"conditions": [{"type": "Ready", "status": status}]}});
    let (mut watches, mut patches, mut requests) = (0, 0, 0);
    let server = Server::start(move |request| {
        requests += 1;
        match (request.method.as_str(), request.target.as_str()) {
            _ if requests % 4 == 1 => Response::json(429, json!({})).header("Retry-After", "0"),
            (_, "/api/v1") => Response::json(200, json!({"resources": [{"name": "nodes", "kind": "Node"}]})),
            ("PATCH", _) => {
                patches += 1;
                if patches < 3 { Response::json(409, json!({})) } else { Response::json(200, node("False")) }
            }
            (_, "/api/v1/nodes/a") => Response::json(200, node("False")),
            (_, target) if target.contains("watch=true") => {
                watches += 1;
                match watches {
                    1 => Response::new(200, r#"{"type": "MODIF"#).cut_short(),
                    2 => Response::json(200, json!({"type": "ERROR", "object": {"code": 410}})),
                    _ => Response::json(200, json!({"type": "ADDED", "object": node("True")})),
                }
            }
            _ => Response::json(200, json!({"metadata": {"resourceVersion": "1"}, "items": []})),
        }
    });
    let task = format!(
        "k8s: {{host: '{}', api_key: token-1, kind: Node, name: a, wait: true, wait_condition: {{type: Ready}}}}",
        server.url()
    );
    Project::new().run_playbook(&format!("[{{hosts: localhost, gather_facts: false, tasks: [{task}]}}]")).succeeds();
    assert!(server.requests().iter().filter(|request| request.target.contains("watch=true")).count() >= 3);
}

#[test]
fn a_modules_stack_holds_the_deepest_yaml() {
    let server = Server::start(|request| match (request.method.as_str(), request.target.as_str()) {
        (_, "/api/v1") => Response::json(200, json!({"resources": [{"name": "nodes", "kind": "Node"}]})),
        ("POST", _) => Response::new(201, request.body.clone()),
        _ => Response::json(404, json!({})),
    });
    let deep = format!(
        "{{apiVersion: v1, kind: Node, metadata: {{name: a}}, spec: {}1{}}}",
        "{a: ".repeat(124),
        "}".repeat(124)
    );
    let task = format!("k8s: {{host: '{}', api_key: token-1, src: deep.yml}}", server.url());
    let run = Project::new()
        .file("deep.yml", deep)
        .run_playbook(&format!("[{{hosts: localhost, gather_facts: false, tasks: [{task}]}}]"));
    run.succeeds().recaps("localhost", "changed=1");
}
