//! The shell steps of `examples/ci`, which install the wheel with pipx and pip, and deploy to a host.

use std::fs;

use playbox_tests::{Fleet, Project, Run};
use serde_json::Value;

use super::python_tool;

pub fn deploy(wheel: &str, fleet: &Fleet) {
    for (name, steps) in [("github-actions", github_steps as fn(&Project, &Fleet, &Value)), ("gitlab-ci", gitlab_steps)]
    {
        let project = repository(name, fleet).env("PLAYBOX_WHEEL", wheel);
        let read = format!(
            r#"adhoc localhost -m copy -a "dest=pipeline.json content={{{{ lookup('file', '{name}.yml') | from_yaml | to_json }}}}""#
        );
        project.playbox(&read).succeeds();
        steps(&project, fleet, &serde_json::from_str(&project.read("pipeline.json")).unwrap());
        assert_eq!(fleet.shell(1, "cat /root/deployed"), name);
        assert!(project.read("report.xml").contains(r#"classname="node1""#));
    }
}

/// Its inventory names neither a key nor the known hosts, so those must come from the pipeline.
fn repository(name: &str, fleet: &Fleet) -> Project {
    let host = format!("node1 ansible_host={} ansible_port={} ansible_user=root", fleet.address(1), fleet.port());
    let task = format!("- copy: {{content: {name}, dest: /root/deployed, mode: '0644'}}");
    let project = (Project::new().example("ci").file("inventory.ini", host))
        .file("site.yml", "- {hosts: all, gather_facts: false, roles: [deploy]}")
        .file("requirements.yml", "- {src: role.tar.gz, name: deploy}")
        .file("role/meta/main.yml", "galaxy_info: {}")
        .file("role/tasks/main.yml", task);
    Run::of(&mut project.program("tar", ["-czf", "role.tar.gz", "role"])).succeeds();
    project
}

fn run_step(project: &Project, script: &Value, variables: &[(&str, String)]) {
    let mut shell = project.program("bash", ["-ec", script.as_str().unwrap()]);
    Run::of(shell.envs(variables.iter().cloned())).succeeds();
}

fn github_steps(project: &Project, fleet: &Fleet, workflow: &Value) {
    let folder = project.root().display();
    let runner = [
        ("PATH", format!("{folder}/bin:{}", python_tool("pipx"))),
        ("PIPX_BIN_DIR", format!("{folder}/bin")),
        ("RUNNER_TEMP", folder.to_string()),
    ];
    for job in workflow["jobs"].as_object().unwrap().values() {
        for step in job["steps"].as_array().unwrap().iter().filter(|step| step["run"].is_string()) {
            let own = step["env"].as_object().into_iter().flatten().map(|(name, value)| {
                let file = match value.as_str().unwrap() {
                    "${{ secrets.SSH_PRIVATE_KEY }}" => "key",
                    "${{ vars.SSH_KNOWN_HOSTS }}" => "known_hosts",
                    other => panic!("{other} is not set"),
                };
                (name.as_str(), fs::read_to_string(fleet.path(file)).unwrap().trim_end().to_owned())
            });
            run_step(project, &step["run"], &Vec::from_iter(own.chain(runner.clone())));
        }
    }
}

fn gitlab_steps(project: &Project, fleet: &Fleet, pipeline: &Value) {
    // In the place of the image's Python.
    Run::of(&mut project.program("python3", ["-m", "venv", "image"])).succeeds();
    let file = |name: &str| {
        project.write(name, fs::read(fleet.path(name)).unwrap());
        project.path(name).display().to_string()
    };
    let variables = [
        ("PATH", format!("{}:{}", project.path("image/bin").display(), std::env::var("PATH").unwrap())),
        ("SSH_PRIVATE_KEY", file("key")),
        ("SSH_KNOWN_HOSTS", file("known_hosts")),
    ];
    for script in [&pipeline["default"]["before_script"], &pipeline["check"]["script"], &pipeline["deploy"]["script"]] {
        script.as_array().unwrap().iter().for_each(|step| run_step(project, step, &variables));
    }
}
