//! `playbox plan`: its tree, and that its order is that of a run.

use std::fs;

use playbox_tests::{Project, cases};
use serde_json::Value;

#[test]
fn the_rolling_update_is_planned_as_in_its_snapshot() {
    let project = Project::new().example("rolling-update");
    assert_eq!(
        project.playbox("plan -i inventory.ini site.yml").succeeds().stdout,
        include_str!("plan/rolling-update.txt")
    );
    assert!(!project.path("out").exists());
}

#[test]
fn planning_runs_no_lookup_asks_nothing_and_shows_no_stale_name() {
    let playbook = r#"
- hosts: localhost
  gather_facts: false
  vars: {release: old, port: 80}
  vars_prompt: [name: who]
  tasks:
    - {name: "Before {{ release }}", set_fact: {release: new}}
    - {name: "After {{ release }}", ping: }
    - {name: "For {{ who }}", ping: }
    - {name: "{{ lookup('pipe', 'touch ran') }}", ping: }
    - {name: "With {{ release | default('none') }}", ping: }
    - {name: "As {{ ansible_user_id | default('nobody') }}", ping: }
    - include_vars: later.yml
    - {name: "On {{ port }}", ping: }
    - include_tasks: again.yml
"#;
    let project =
        Project::new().file("site.yml", playbook).file("again.yml", "- {name: Again, include_tasks: again.yml}");
    project.write("later.yml", "port: 81");
    let run = project.playbox("plan site.yml").succeeds();
    run.shows("Before old")
        .shows("After {{ release }}")
        .shows("For {{ who }}")
        .shows("With {{ release")
        .shows("As {{ ansible_user_id")
        .shows("On {{ port }}")
        .shows("Again (include_tasks) [includes the same");
    assert!(!project.path("ran").exists());
}

/// A banner that the plan foresees.
#[derive(Debug)]
struct Foreseen {
    name: String,
    is_certain: bool,
    is_meta: bool,
}

/// Whether a failure that was not ignored changed some host's course.
fn has_stopped(recorded: &Value) -> bool {
    let recap = recorded["steps"].as_array().unwrap().last().unwrap()["hosts"].as_object().unwrap();
    recap
        .values()
        .any(|counts| ["unreachable=0", "failed=0", "rescued=0"].iter().any(|none| !counts.to_string().contains(none)))
}

fn flatten(steps: &Value, is_certain: bool, banners: &mut Vec<Foreseen>) {
    for step in steps.as_array().unwrap() {
        let (name, is_certain) = (step["name"].as_str().unwrap(), is_certain && step["certain"] == true);
        let is_meta = step["module"].as_str().is_some_and(|module| module.starts_with("meta"));
        match step["kind"].as_str().unwrap() {
            "task" => banners.push(Foreseen { name: format!("TASK [{}]", name.trim()), is_certain, is_meta }),
            "handler" => {
                banners.push(Foreseen { name: format!("RUNNING HANDLER [{}]", name.trim()), is_certain, is_meta })
            }
            _ => {}
        }
        flatten(&step["steps"], is_certain, banners);
    }
}

fn foreseen(plan: &Value) -> Vec<Foreseen> {
    let mut banners = Vec::new();
    for play in plan["plays"].as_array().unwrap() {
        let (batches, is_settled) = (play["batches"].as_array().unwrap().len(), play["hosts_may_change"] == false);
        let ends_early = ["meta: end_", "meta: refresh"].iter().any(|meta| play["steps"].to_string().contains(meta));
        for batch in 0..batches.max(1) {
            let is_certain = batch == 0 || !ends_early;
            banners.push(Foreseen {
                name: format!("PLAY [{}]", play["name"].as_str().unwrap()),
                is_certain,
                is_meta: false,
            });
            flatten(&play["steps"], is_certain && is_settled, &mut banners);
        }
    }
    banners
}

fn agree(plan: &[Foreseen], run: &[&str]) -> bool {
    // How many of the run's banners the plan so far can account for.
    let mut counts = vec![0];
    for Foreseen { name, is_certain, is_meta } in plan {
        let is_same =
            |banner: &&str| name.split_once("{{").map_or(name == banner, |(start, _)| banner.starts_with(start));
        let mut next = if *is_certain { Vec::new() } else { counts.clone() };
        for count in counts {
            // `meta` has a banner for each host.
            let repeats = run[count..].iter().take_while(|banner| is_same(banner)).count();
            next.extend((1..=repeats).take(if *is_meta { repeats } else { 1 }).map(|more| count + more));
        }
        next.sort_unstable();
        next.dedup();
        counts = next;
    }
    counts.contains(&run.len())
}

/// The recordings stand for `run`, which another test holds to them banner for banner.
#[test]
fn the_order_is_that_of_a_run_in_every_case_without_dynamic_includes_or_failures() {
    let (mut compared, mut differences) = (0, Vec::new());
    for case in cases::all() {
        let text = fs::read_to_string(case.join("expected.json")).unwrap();
        let recorded: Value = serde_json::from_str(&text).unwrap();
        let hides_banners =
            fs::read_to_string(case.join("ansible.cfg")).is_ok_and(|text| text.contains("display_skipped_hosts"));
        if hides_banners || recorded["exit"] != 0 || has_stopped(&recorded) {
            continue;
        }
        let (project, arguments) = cases::set_up(&case);
        let plan = project.playbox(&format!("plan --json {arguments}")).succeeds();
        if ["include_tasks\"", "include_role\""].iter().any(|include| plan.stdout.contains(include)) {
            continue;
        }
        let banners = recorded["steps"].as_array().unwrap().iter().map(|step| step["banner"].as_str().unwrap());
        let run: Vec<&str> = banners.filter(|banner| *banner != "PLAY RECAP").collect();
        let plan = foreseen(&plan.json());
        compared += 1;
        if !agree(&plan, &run) {
            differences.push(format!("{}\nplan: {plan:?}\nrun: {run:?}", case.display()));
        }
    }
    assert!(compared > 80, "only {compared} cases were compared");
    assert!(differences.is_empty(), "{} of {compared} differ:\n{}", differences.len(), differences.join("\n\n"));
}
