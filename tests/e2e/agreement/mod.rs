//! On generated plays: `plan` lists what `run` does, and `check` reports what `run` fails on, and nothing else.
//!
//! `SEEDS=1000..5000` tries others, and `KEEP=FOLDER` leaves each project there.

mod plays;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{env, fs};

use playbox_tests::{Project, Run, playbox, repository};
use plays::Generated;
use serde_json::Value;

/// Each seed's project is compared as it is, and then with the next entry of the catalogue planted in it.
#[test]
fn check_and_plan_agree_with_run() {
    let catalogue = plays::catalogue();
    let seeds = env::var("SEEDS").ok().and_then(|range| {
        let (first, end) = range.split_once("..")?;
        Some(first.parse().ok()?..end.parse().ok()?)
    });
    let (mut differences, mut outcomes) = (Vec::new(), BTreeMap::new());
    for seed in seeds.unwrap_or(0..catalogue.len()) {
        let mut generated = plays::generate(seed as u64);
        let outcome = compare(&generated, seed).and_then(|(_, ran)| {
            // Mostly where the run comes.
            let mut places = generated.places.clone();
            places.retain(|place| seed.is_multiple_of(5) || ran.contains(place));
            let place = places.get(seed % places.len().max(1)).cloned().unwrap_or_default();
            generated.plant(catalogue[seed % catalogue.len()], &place);
            compare(&generated, seed)
        });
        if let Some(folder) = env::var_os("KEEP") {
            keep(&generated, &Path::new(&folder).join(seed.to_string()));
        }
        match outcome {
            Ok((outcome, _)) => *outcomes.entry(outcome).or_insert(0) += 1,
            Err(difference) => differences.push(format!("seed {seed} ({}): {difference}", generated.flags)),
        }
    }
    println!("{outcomes:?}");
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
    assert!(outcomes.len() >= 3, "some outcome never came: {outcomes:?}");
}

fn keep(generated: &Generated, folder: &Path) {
    for (name, content) in generated.files.iter().chain([(&"flags".to_owned(), &generated.flags)]) {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, content)).unwrap();
    }
}

/// What came of a run that agreed.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Ran,
    FailedAfterAnError,
    FailedAfterAWarning,
    Undecidable,
}

/// A run that nothing is refused of ahead, with its events.
fn run(project: &Project, flags: &str) -> (Run, Vec<Value>) {
    let words = [playbox().to_str().unwrap(), "run", "--output", "json"].map(String::from);
    let words = words.into_iter().chain(flags.split(' ').map(String::from));
    let run = Run::of(&mut project.program(repository().join("tests/lab/isolate"), words));
    let events = run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    (run, events)
}

/// Also gives the names of the tasks that ran.
fn compare(generated: &Generated, seed: usize) -> Result<(Outcome, BTreeSet<String>), String> {
    let (project, flags) = (Project::new(), &generated.flags);
    generated.files.iter().for_each(|(name, content)| project.write(name, content));
    let report = project.playbox(&format!("check --json {flags}")).json();
    let plan = project.playbox(&format!("plan --json {flags}"));
    let (ran, events) = run(&project, &format!("{flags} --start-at-task begin"));
    let results = events.iter().filter(|event| event["event"] == "result" && event["status"] == "ok");
    let names = results.map(|result| own_name(&result["task"]).to_owned()).collect();

    let (has_errors, is_refused) = (report["errors"] != 0, plan.code != Some(0));
    let findings = || report["findings"].as_array().unwrap().iter().map(|finding| finding["message"].as_str().unwrap());
    let listed = findings().collect::<Vec<_>>();
    if is_refused && !has_errors {
        return Err(format!("run refuses, and check has no error: {}", plan.stderr));
    }
    // Whether a role counts as run can rest on a module's answer to `--check`, or with tags on its handlers alone.
    let rests_on_handlers = flags.contains("tags") && plan.stdout.contains("unless it has run already");
    let is_foreseeable = generated.is_plain && !flags.contains("--check") && !rests_on_handlers;
    if ran.code != Some(0) {
        return Ok((judge_failure(generated, &events, &listed, has_errors, is_foreseeable)?, names));
    }
    if has_errors {
        return Err(format!("it runs, and check has errors: {listed:?}"));
    }
    let mut failures = events.iter().filter(|event| has_failed(event) && event["action"] != "fail");
    if let Some(failure) = failures.next().filter(|_| generated.planted.is_none_or(|planted| planted.kind == "decoy")) {
        return Err(format!("it should not fail: {failure}"));
    }
    follows(&plan.json(), &events, is_foreseeable && generated.planted.is_none())?;
    if generated.planted.is_none() && seed.is_multiple_of(3) {
        starts_late(&project, flags, &events, seed)?;
    }
    Ok((Outcome::Ran, names))
}

fn has_failed(event: &Value) -> bool {
    event["event"] == "result" && event["status"] == "failed"
}

fn judge_failure(
    generated: &Generated,
    events: &[Value],
    listed: &[&str],
    has_errors: bool,
    is_foreseeable: bool,
) -> Result<Outcome, String> {
    let stop = events.iter().rfind(|event| event["event"] == "error" || has_failed(event)).map(Value::to_string);
    let stop = stop.unwrap_or_default();
    // Apart from what is planted, only a handler that has not come yet can stop a run. A condition may decide that.
    let is_early = stop.contains("no handler is named `own");
    let (phrase, is_sure) = match generated.planted {
        _ if is_early && !generated.is_plain => return Ok(Outcome::Undecidable),
        _ if is_early => ("no handler is named `own", false),
        Some(planted) if planted.kind != "decoy" => (planted.phrase, planted.kind != "doubt"),
        _ => return Err(format!("it should run: {stop}")),
    };
    if !listed.iter().any(|message| message.contains(phrase)) {
        return Err(format!("check does not report {phrase:?}: {listed:?}, and run: {stop}"));
    }
    let started = events.iter().take_while(|event| !has_failed(event)).filter(|event| event["event"] == "task");
    let in_handler = started.last().is_some_and(|task| task["handler"] == true);
    if is_foreseeable && is_sure && !in_handler && !has_errors {
        return Err(format!("check only warns of what is sure to fail: {listed:?}"));
    }
    Ok(if has_errors { Outcome::FailedAfterAnError } else { Outcome::FailedAfterAWarning })
}

/// Compares again, from one of the tasks that ran.
fn starts_late(project: &Project, flags: &str, events: &[Value], seed: usize) -> Result<(), String> {
    let tasks: Vec<_> = events.iter().filter(|event| event["event"] == "task").collect();
    let flags = format!("{flags} --start-at-task {}", own_name(&tasks[seed % tasks.len()]["task"]));
    let (ran, events) = run(project, &flags);
    let plan = project.playbox(&format!("plan --json {flags}")).json();
    if ran.code == Some(0) {
        follows(&plan, &events, false).map_err(|fault| format!("{flags}: {fault}"))
    } else {
        Ok(())
    }
}

fn own_name(banner: &Value) -> &str {
    banner.as_str().unwrap().rsplit(" : ").next().unwrap()
}

/// The tasks that each host of each batch went through, by play.
fn courses(events: &[Value]) -> Vec<Vec<BTreeMap<&str, Vec<&str>>>> {
    let mut plays: Vec<Vec<BTreeMap<&str, Vec<&str>>>> = Vec::new();
    for event in events {
        let hosts = event["hosts"].as_array().map_or(std::slice::from_ref(&event["host"]), Vec::as_slice);
        let hosts = hosts.iter().filter_map(Value::as_str);
        if event["event"] == "batch" {
            plays.extend((event["batch"] == 1).then(Vec::new));
            plays.last_mut().unwrap().push(hosts.map(|host| (host, Vec::new())).collect());
        } else if event["event"] == "include" || event["event"] == "result" && event["action"] != "meta" {
            let batch = plays.last_mut().unwrap().last_mut().unwrap();
            hosts.for_each(|host| batch.get_mut(host).unwrap().push(event["task"].as_str().unwrap()));
        }
    }
    plays
}

/// `is_exact` says that the plan must be certain of every task that is no handler.
fn follows(plan: &Value, events: &[Value], is_exact: bool) -> Result<(), String> {
    // The plan is of a run in which nothing fails.
    if events.iter().any(|event| has_failed(event) && event["ignored"] == false) {
        return Ok(());
    }
    let (planned, ran) = (plan["plays"].as_array().unwrap(), courses(events));
    for (play, batches) in planned.iter().zip(&ran) {
        for (index, batch) in batches.iter().enumerate().filter(|(_, batch)| !batch.is_empty()) {
            let hosts = play["batches"][index].as_array().into_iter().flatten().filter_map(Value::as_str);
            if !hosts.collect::<BTreeSet<_>>().iter().eq(batch.keys()) {
                return Err(format!("batch {index} of {} has {:?}", play["name"], batch.keys()));
            }
            for (host, course) in batch {
                if !advance(&play["steps"], course, [0].into()).contains(&course.len()) {
                    return Err(format!("in {}, the plan does not have {host} go through {course:?}", play["name"]));
                }
            }
        }
        if let Some(step) = uncertain(&play["steps"]).filter(|_| is_exact) {
            return Err(format!("the plan is in doubt of {step}"));
        }
    }
    if planned.len() == ran.len() { Ok(()) } else { Err(format!("{} of {} plays ran", ran.len(), planned.len())) }
}

/// From how many of a host's tasks the plan has accounted for, to how many it may have after these steps.
fn advance(steps: &Value, course: &[&str], mut counts: BTreeSet<usize>) -> BTreeSet<usize> {
    for step in steps.as_array().unwrap() {
        let has_remark = |start| {
            step["remarks"].as_array().unwrap().iter().any(|remark| remark.as_str().unwrap().starts_with(start))
        };
        let is_reported = step["module"].as_str().is_some_and(|module| !module.starts_with("meta"));
        let itself = |counts: &BTreeSet<usize>| -> BTreeSet<usize> {
            let matching = counts.iter().filter(|count| course.get(**count).is_some_and(|name| step["name"] == *name));
            matching.map(|count| count + 1).collect()
        };
        let mut next = if is_reported { itself(&counts) } else { counts.clone() };
        next = advance(&step["steps"], course, next.clone())
            .into_iter()
            .chain(next.into_iter().filter(|_| has_remark("in a loop")))
            .collect();
        // An include with a loop is reported for each item, and then each item's tasks run.
        while has_remark("in a loop") && step["module"] == "include_tasks" {
            let before = next.len();
            next.extend(itself(&next).into_iter().chain(advance(&step["steps"], course, next.clone())));
            if next.len() == before {
                break;
            }
        }
        if step["certain"] == false || has_remark("once") {
            next.extend(&counts);
        }
        counts = next;
    }
    counts
}

fn uncertain(steps: &Value) -> Option<&Value> {
    let mut steps = steps.as_array().unwrap().iter().filter(|step| step["kind"] != "flush");
    steps.find_map(|step| {
        (step["kind"] == "task" && step["certain"] == false)
            .then(|| &step["name"])
            .or_else(|| uncertain(&step["steps"]))
    })
}
