//! `terraform` with real Terraform and OpenTofu, and `aws_wait` against moto with signatures checked.

mod botocore;
mod connections;
mod credentials;
mod terraform;

use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

use playbox_tests::{Project, Response, Run, Server, Service};
use serde_json::{Value, json};

const STACK: &str = r#"
terraform {
  backend "local" {}
}
variable "password" {
  sensitive = true
  default   = "none at all"
}
variable "names" {
  type    = list(string)
  default = []
}
variable "tags" { default = { team = "none" } }
resource "terraform_data" "named" { for_each = toset(var.names) }
output "names" { value = var.names }
output "team" { value = var.tags.team }
output "password" {
  value     = var.password
  sensitive = true
}
"#;

fn play(task: &str) -> String {
    format!("[{{hosts: localhost, gather_facts: false, tasks: [{task}]}}]")
}

/// Runs tasks that may fail, and gives their results.
pub fn each(project: &Project, tasks: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let tasks = Vec::from_iter(tasks);
    project.write(
        "each.yml",
        json!([{"hosts": "localhost", "gather_facts": false, "ignore_errors": true, "tasks": tasks}]).to_string(),
    );
    results(&project.playbox("run each.yml --output json").succeeds())
}

pub fn results(run: &Run) -> Vec<Value> {
    let records = run.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    records.filter(|record| record["event"] == "result").map(|mut record| record["result"].take()).collect()
}

/// A project with none of the developer's AWS settings, whose requests for AWS itself would end at `server`.
fn offline(server: &Server) -> Project {
    let own = std::env::vars().filter(|(name, _)| name.starts_with("AWS_") && name != "AWS_EC2_METADATA_DISABLED");
    (own.fold(Project::new(), |project, (name, _)| project.env(&name, "")))
        .env("https_proxy", &server.url())
        .env("no_proxy", "127.0.0.1")
        .env("AWS_REGION", "eu-west-1")
}

fn wait(project: &Project, service: &str, waiter: &str, params: &str) -> Run {
    project.run_playbook(&play(&format!(
        "aws_wait: {{service: {service}, waiter: {waiter}, params: {{{params}}}, delay: 0.1, timeout: 1}}"
    )))
}

#[test]
fn the_examples_create_an_instance_and_wait_for_it() {
    let aws = Service::aws(0);
    let provider = fs::read(aws.path("provider.tf")).unwrap();
    let image = aws.shell("aws ec2 describe-images --query 'Images[0].ImageId' --output text");
    for playbook in ["wait-with-cli.yml", "wait.yml"] {
        let project = aws.project().example("terraform").file("stack/provider.tf", &provider);
        let run = format!("run {playbook} -e ami={image}");
        project.playbox(&run).succeeds().recaps("localhost", "ok=2 changed=1");
        project.playbox(&run).succeeds().recaps("localhost", "ok=2 changed=0");
    }
}

#[test]
fn terraform_and_opentofu_plan_apply_and_destroy() {
    let aws = Service::aws(0);
    for binary in ["terraform", "tofu"] {
        let project = (aws.project().file("stack/main.tf", STACK).file("stack/three.tfvars", r#"names = ["three"]"#))
            .file("site.yml", include_str!("playbooks/terraform.yml"))
            .script("logged", &format!("#!/bin/sh\necho \"$@\" >>\"$0.log\"\nexec {binary} \"$@\""));
        let run = project.playbox(&format!("run -v --stream site.yml -e binary={}", project.path("logged").display()));
        let run = run.succeeds().shows(r#"terraform_data.named["two"] will be created"#).hides("canary");
        run.shows("localhost | Apply complete!");
        assert!(!project.read("logged.log").contains("canary"));
    }

    let stack = r#"
        resource "terraform_data" "quick" {}
        resource "terraform_data" "slow" {
          depends_on = [terraform_data.quick]
          provisioner "local-exec" { command = "touch started; sleep 100" }
        }
        output "ec2-id" { value = 1 }"#;
    let project = aws.project().file("stack/main.tf", stack).file("site.yml", play("terraform: {project_path: stack}"));
    let mut child = project.command(["run", "site.yml"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    while !project.path("stack/started").exists() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(20));
    }
    Run::of(Command::new("kill").args(["-INT", &child.id().to_string()])).succeeds();
    assert_ne!(Run::finish(child).shows("PLAY RECAP").code, Some(0));
    assert!(project.read("stack/terraform.tfstate").contains(r#""name": "quick""#));
    assert!(!project.path("stack/.terraform.tfstate.lock.info").exists(), "Terraform did not stop cleanly");

    project.write("stack/main.tf", r#"output "ec2-id" { value = 1 }"#);
    let slip =
        "{terraform: {project_path: stack}, register: result}, debug: {msg: '{{ result.outputs.ec2-id.value }}'}";
    project.run_playbook(&play(slip)).exits(2).shows("result.outputs['ec2-id'].value");
}

#[test]
fn waiters_see_wanted_terminal_and_missing_states() {
    let aws = Service::aws(2);
    let project = aws.project();
    let launched = aws.shell(
        "aws ec2 run-instances --image-id ami-12c6146b --count 2 --query 'Instances[].InstanceId' --output text",
    );
    let (first, second) = launched.split_once('\t').unwrap();
    let both = format!("InstanceIds: [{first}, {second}]");
    let task = format!(
        "{{aws_wait: {{service: ec2, waiter: instance-status-ok, params: {{{both}}}, delay: 0.1}}, register: seen}}"
    );
    let check =
        "assert: {that: ['seen.polls > 3', 'seen.response.InstanceStatuses[1].InstanceState.Name == \"running\"']}";
    project.run_playbook(&play(&format!("{task}, {check}"))).succeeds().shows("is initializing");
    wait(&project, "ec2", "instance-running", &format!("Filters: [{{Name: instance-id, Values: [{first}]}}]"))
        .succeeds();
    wait(&project, "ec2", "instance-terminated", &format!("InstanceIds: [{first}, i-0123456789abcdef0]"))
        .exits(2)
        .shows("is running");

    aws.shell(&format!(
        r#"aws ec2 terminate-instances --instance-ids {second}
        aws s3 mb s3://bucket; echo | aws s3 cp - s3://bucket/folder/key
        aws rds create-db-instance --db-instance-identifier db --db-instance-class db.t3.micro --engine postgres
        aws cloudformation create-stack --stack-name stack --template-body '{{"Resources": {{"Queue": {{"Type": "AWS::SQS::Queue"}}}}}}'"#
    ));
    wait(&project, "ec2", "instance-status-ok", &both)
        .exits(2)
        .shows(&format!("cannot be reached: {second} is terminated"));
    wait(&project, "ec2", "volume-in-use", &format!("Filters: [{{Name: attachment.instance-id, Values: [{first}]}}]"))
        .succeeds();
    wait(&project, "ec2", "snapshot-completed", "SnapshotIds: [snap-0123456789abcdef0]")
        .exits(2)
        .shows("is not visible");
    wait(&project, "s3", "object-exists", "Bucket: bucket, Key: folder/key").succeeds();
    wait(&project, "s3", "bucket-not-exists", "Bucket: bucket").exits(2).shows("Timed out");
    wait(&project, "rds", "db-instance-available", "DBInstanceIdentifier: db").succeeds();
    wait(&project, "rds", "db-instance-deleted", "DBInstanceIdentifier: other").succeeds();
    wait(&project, "cloudformation", "stack-create-complete", "StackName: stack").succeeds();
    wait(&project, "cloudformation", "stack-delete-complete", "StackName: other").succeeds();
    wait(&project, "elbv2", "load-balancers-deleted", "Names: [none]").succeeds();
    let group = "TargetGroupArn: 'arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/none/1'";
    wait(&project, "elbv2", "target-deregistered", group).exits(2).shows("TargetGroupNotFound");
    wait(&project, "ec2", "instance-ok", "").exits(2).shows("This service has: instance-exists");
    wait(&aws.project().env("AWS_SECRET_ACCESS_KEY", "wrong"), "ec2", "instance-exists", &both)
        .exits(2)
        .shows("AWS refused");

    a_profile_assumes_a_role_with_keys_from_a_program(&aws, first);
}

fn a_profile_assumes_a_role_with_keys_from_a_program(aws: &Service, instance: &str) {
    let policy = json!({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "*", "Resource": "*"}]});
    let trust = json!({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": "*"}}]});
    let role = aws.shell(&format!(
        "aws iam create-role --role-name waiter --assume-role-policy-document '{trust}' --query Role.Arn --output text
        aws iam put-role-policy --role-name waiter --policy-name all --policy-document '{policy}'"
    ));
    let keys = json!({"Version": 1, "AccessKeyId": aws.variable("AWS_ACCESS_KEY_ID"), "SecretAccessKey": aws.variable("AWS_SECRET_ACCESS_KEY")});
    let project = (aws
        .project()
        .env("AWS_SECRET_ACCESS_KEY", "wrong")
        .env("AWS_CONFIG_FILE", "config")
        .file("keys.json", keys.to_string()))
    .file(
        "config",
        format!(
            "[profile ci]\nrole_arn = {role}\nsource_profile = base\n[profile base]\ncredential_process = cat keys.json"
        ),
    );
    let task = format!(
        "aws_wait: {{profile: ci, service: ec2, waiter: instance-running, params: {{InstanceIds: {instance}}}}}"
    );
    project.run_playbook(&play(&task)).succeeds();
}

#[test]
fn roles_give_keys_and_throttling_is_ridden_out() {
    let keys = |id: &str| json!({"AccessKeyId": id, "SecretAccessKey": "secret", "Token": "session"});
    let mut calls = 0;
    let server = Server::start(move |request| match request.target.as_str() {
        "/latest/api/token" => Response::new(200, "ticket"),
        "/latest/meta-data/iam/security-credentials/" => Response::new(200, "web\n"),
        "/latest/meta-data/iam/security-credentials/web"
            if request.header("x-aws-ec2-metadata-token") == Some("ticket") =>
        {
            Response::json(200, keys("INSTANCE"))
        }
        "/container" if request.header("authorization") == Some("proof") => Response::json(200, keys("CONTAINER")),
        "/" if String::from_utf8_lossy(&request.body).contains("WebIdentityToken=proof") => Response::new(
            200,
            "<R><AccessKeyId>WEB</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>session</SessionToken></R>",
        ),
        target => {
            calls += 1;
            match (calls % 3, target) {
                (1, _) => Response::json(400, json!({"__type": "ThrottlingException"})),
                (2, "/") => Response::json(500, json!({})),
                (2, _) => Response::json(404, json!({})).header("X-Amzn-ErrorType", "ResourceNotFoundException:"),
                (_, "/clusters/main") => Response::json(200, json!({"cluster": {"status": "ACTIVE"}})),
                (_, "/2015-03-31/functions/a%3Ab/configuration") => Response::json(200, json!({"State": "Active"})),
                _ => Response::json(
                    200,
                    json!({"services": [{"status": "ACTIVE", "deployments": [{}], "runningCount": 2, "desiredCount": 2}]}),
                ),
            }
        }
    });
    let url = server.url();
    let instance = format!("AWS_EC2_METADATA_DISABLED: 'false', AWS_EC2_METADATA_SERVICE_ENDPOINT: '{url}'");
    let container =
        format!("AWS_CONTAINER_CREDENTIALS_FULL_URI: '{url}/container', AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE: token");
    for (id, environment, waiter) in [
        ("INSTANCE", instance.as_str(), "service: eks, waiter: cluster-active, params: {name: main}"),
        ("CONTAINER", &container, "service: lambda, waiter: function-active, params: {FunctionName: 'a:b'}"),
        (
            "WEB",
            "AWS_ROLE_ARN: role, AWS_WEB_IDENTITY_TOKEN_FILE: token",
            "service: ecs, waiter: services-stable, params: {services: [web]}",
        ),
    ] {
        let project = offline(&server).file("token", "proof\n").env("AWS_ENDPOINT_URL_STS", &url);
        let task = format!(
            "{{aws_wait: {{{waiter}, region: eu-west-1, endpoint_url: '{url}', delay: 0.05}}, environment: {{{environment}}}}}"
        );
        project.run_playbook(&play(&task)).succeeds();
        let last = server.requests().pop().unwrap();
        assert!(last.header("authorization").unwrap().contains(&format!("Credential={id}/")), "{last:?}");
        assert_eq!(last.header("x-amz-security-token"), Some("session"));
    }
}
