//! `terraform` with ephemeral variables, a `remote` backend, and each of its options.

use playbox_tests::{Response, Server, Service};
use serde_json::{Value, json};

use super::each;

const EPHEMERAL: &str = r#"
variable "ticket" {
  ephemeral = true
  default   = "unset"
}
variable "round" { default = 0 }
resource "terraform_data" "use" {
  triggers_replace = var.round
  provisioner "local-exec" { command = "echo ${var.round} ${var.ticket} >>used" }
}
"#;

#[test]
fn variables_workspaces_and_options_reach_terraform() {
    let aws = Service::aws(0);
    for binary in ["terraform", "tofu"] {
        apply_gets_ephemeral_variables(&aws, binary);
    }
    init_gets_the_workspace(&aws);
    each_option_is_passed_on(&aws);
}

fn task(common: &Value, own: Value) -> Value {
    let mut arguments = common.clone();
    arguments.as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
    json!({"terraform": arguments})
}

#[track_caller]
fn assert_all_pass(results: &[Value]) {
    assert!(results.iter().all(|result| result["msg"].is_null()), "{results:#?}");
}

fn apply_gets_ephemeral_variables(aws: &Service, binary: &str) {
    let project = aws.project().file("stack/main.tf", EPHEMERAL).file("stack/own.tfvars", "ticket = \"filed\"");
    let common = json!({"project_path": "stack", "binary_path": aws.path("bin").join(binary)});
    let tasks = [
        json!({"variables": {"round": 1, "ticket": "given"}}),
        json!({"variables": {"round": 2}, "variables_files": ["own.tfvars"]}),
        json!({"variables": {"round": 3, "ticket": "early"}, "state": "planned", "plan_file": "saved"}),
        json!({"variables": {"round": 4, "ticket": "late"}, "plan_file": "saved"}),
    ];
    assert_all_pass(&each(&project, tasks.map(|own| task(&common, own))));
    assert_eq!(project.read("stack/used"), "1 given\n2 filed\n3 late\n", "{binary}");
}

/// As much of HCP Terraform's API as a plan that runs locally needs.
fn hcp() -> Server {
    let workspace = |name: &str| json!({"id": format!("ws-{name}"), "type": "workspaces", "attributes": {"name": name, "execution-mode": "local", "terraform-version": "latest"}});
    Server::start(move |request| {
        let path = request.target.split('?').next().unwrap().trim_start_matches("/api/");
        let data = match path.split('/').collect::<Vec<_>>()[..] {
            ["ping"] => return Response::new(204, "").header("TFP-API-Version", "2.6"),
            [_, _, "entitlement-set"] => {
                json!({"id": "set", "type": "entitlement-sets", "attributes": {"operations": false}})
            }
            [_, _, "workspaces"] => json!([workspace("app-blue"), workspace("app-green")]),
            [_, _, "workspaces", name] => workspace(name),
            ["workspaces", id, "actions", _] => workspace(&id[3..]),
            _ => return Response::json(404, json!({})),
        };
        let pages = json!({"pagination": {"current-page": 1, "total-pages": 1}});
        Response::json(200, json!({"data": data, "meta": pages}))
    })
}

fn init_gets_the_workspace(aws: &Service) {
    let server = hcp();
    let services =
        ["tfe.v2", "tfe.v2.1", "state.v2"].map(|name| format!("\"{name}\" = \"{}/api/\"\n", server.url())).concat();
    let settings = format!(
        "host \"localhost\" {{\nservices = {{\n{services}}}\n}}\ncredentials \"localhost\" {{ token = \"t\" }}"
    );
    let stack = |block: &str, workspaces: &str| {
        format!(
            "terraform {{\n{block} {{\nhostname = \"localhost\"\norganization = \"acme\"\n{workspaces}\n}}\n}}\noutput \"in\" {{ value = terraform.workspace }}"
        )
    };
    let project = (aws.project().file("settings", settings))
        .file("remote/main.tf", stack("backend \"remote\"", "workspaces { prefix = \"app-\" }"))
        .file("cloud/main.tf", stack("cloud", ""))
        .file("named/main.tf", stack("cloud", "workspaces { name = \"app-blue\" }"))
        .file("local/main.tf", "terraform {\nbackend \"local\" {}\n}");
    let file = project.path("settings");
    let project = project.env("TF_CLI_CONFIG_FILE", file.to_str().unwrap());
    let common = json!({"force_init": true, "state": "planned", "plan_file": "saved"});
    let cases = [("remote", Some("green")), ("cloud", Some("app-green")), ("named", None)];
    let results = each(
        &project,
        cases.map(|(path, name)| task(&common, json!({"project_path": path, "workspace": name.unwrap_or_default()}))),
    );
    assert_all_pass(&results);
    for (result, name) in results.iter().zip(["green", "app-green", "app-blue"]) {
        assert!(result["stdout"].as_str().unwrap().contains(&format!("in = \"{name}\"")), "{result}");
    }

    let mut dry = task(&common, json!({"project_path": "local", "workspace": "new"}));
    dry["check_mode"] = true.into();
    assert_all_pass(&each(&project, [dry]));
    assert!(!project.path("local/terraform.tfstate.d/new").exists(), "check mode made a workspace");
}

fn each_option_is_passed_on(aws: &Service) {
    let project =
        (aws.project().file("stack/main.tf", "terraform {\nbackend \"local\" {}\n}\noutput \"a\" { value = 1 }"))
            .file("stack/backend.hcl", "path = \"filed.tfstate\"")
            .file("stack/plugins/.keep", "")
            .script("logged", "#!/bin/sh\necho \"$@\" >>\"$0.log\"\nexec terraform \"$@\"");
    let common = json!({"project_path": "stack", "binary_path": project.path("logged"), "force_init": true});
    let tasks = [
        json!({"init_reconfigure": true, "provider_upgrade": true, "plugin_paths": ["plugins"], "backend_config_files": ["backend.hcl"]}),
        json!({"overwrite_init": false, "lock": false, "lock_timeout": 7, "parallelism": 3, "no_color": false, "state_file": "own.tfstate"}),
    ];
    let results = each(&project, tasks.map(|own| task(&common, own)));
    assert_all_pass(&results);
    assert!(project.path("stack/filed.tfstate").exists() && project.path("stack/own.tfstate").exists());
    assert!(results[1]["stdout"].as_str().unwrap().contains('\u{1b}'));
    let log = project.read("logged.log");
    assert_eq!(log.lines().filter(|line| line.starts_with("init")).count(), 1, "{log}");
    for words in [
        "-reconfigure -upgrade",
        "-plugin-dir=plugins",
        "apply -input=false -lock=false -lock-timeout=7s -parallelism=3",
    ] {
        assert!(log.contains(words), "{words} is missing from {log}");
    }
}
