//! The wheel, installed with uv.

use std::fs;
use std::path::Path;

use playbox_tests::{Project, Run, Service};

use super::{cold, python_tool};

pub fn installs_and_runs_the_cloud_examples(packages: &Project, wheel: &str) {
    let home = Project::new().env("PATH", &python_tool("uv"));
    let install = format!("UV_TOOL_DIR=tools UV_TOOL_BIN_DIR=bin uv tool install --offline --no-cache {wheel}");
    Run::of(&mut home.program("sh", ["-c", &install])).succeeds();
    let commands = fs::read_dir(home.path("bin")).unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(Vec::from_iter(commands), ["playbox"], "any other could clash with ansible-core's");
    // So it starts no Python, and has the agents that the archive is shown to have.
    Run::of(home.program("cmp", ["bin/playbox"]).arg(packages.path("unpacked/bin/playbox"))).succeeds();

    cold(&home, "bin/playbox", "links links");
    let (playbook, examples) =
        (home.path("links/ansible-playbook"), home.path("tools/playbox/share/doc/playbox/examples"));
    runs_the_kubernetes_example(&playbook, &examples);
    runs_the_terraform_example(&playbook, &examples);
}

fn copy(example: &Path, project: Project) -> Project {
    Run::of(project.program("cp", ["-rT"]).arg(example).arg(".")).succeeds();
    project
}

fn runs_the_kubernetes_example(playbook: &Path, examples: &Path) {
    let cluster = Service::kubernetes();
    let node =
        "{apiVersion: v1, kind: Node, metadata: {name: node$n}, status: {conditions: [{type: Ready, status: 'True'}]}}";
    cluster.shell(&format!(r#"for n in 1 2 3; do echo ---; echo "{node}"; done | kubectl create -f -"#));
    let project = copy(&examples.join("kubernetes"), cluster.project());
    cold(&project, playbook, "wait.yml").recaps("localhost", "ok=2 changed=1");
    assert_eq!(cluster.shell("kubectl get deployment -A -o name").lines().count(), 1);
}

fn runs_the_terraform_example(playbook: &Path, examples: &Path) {
    let aws = Service::aws(0);
    let project = copy(&examples.join("terraform"), aws.project());
    project.write("stack/provider.tf", fs::read(aws.path("provider.tf")).unwrap());
    let image = aws.shell("aws ec2 describe-images --query 'Images[0].ImageId' --output text");
    cold(&project, playbook, &format!("wait.yml -e ami={image}")).recaps("localhost", "ok=2 changed=1");
    assert_eq!(
        aws.shell("aws ec2 describe-instances --query 'Reservations[].Instances[].ImageId' --output text"),
        image
    );
}
