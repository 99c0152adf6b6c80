//! What playbox adds to the language and the command line: `run_once: play`, retried blocks, `backoff` and `--slice`.

use playbox_tests::{Project, Run, Service};

fn run(project: &Project, keywords: &str, tasks: &[&str], flags: &str) -> Run {
    project.write(
        "site.yml",
        format!("- hosts: all\n  gather_facts: false\n  {keywords}\n  tasks:\n  - {}\n", tasks.join("\n  - ")),
    );
    project.playbox(&format!("run -i a,b,c,d -c local site.yml {flags}"))
}

#[test]
fn run_once_play_runs_once_across_batches_and_shares_its_result() {
    let project =
        Project::new().file("once.yml", "- {shell: 'echo {{ item }} {{ inventory_hostname }} >> log', run_once: play}");
    let tasks = [
        "set_fact: {first: stale}",
        "{shell: 'echo {{ inventory_hostname }} | tee -a log', register: first, run_once: play}",
        "assert: {that: [first.stdout == 'a', hostvars.d.first.stdout == 'a']}",
        "{include_tasks: once.yml, loop: [x, y, x]}",
        "{shell: 'echo late {{ inventory_hostname }} >> log', run_once: play, when: inventory_hostname > 'b'}",
    ];
    run(&project, "serial: 1", &tasks, "").succeeds();
    assert_eq!(project.read("log"), "a\nx a\ny a\nx a\nlate c\n");
    run(&project, "strategy: free", &["{ping: , run_once: play}"], "").exits(4).shows("needs the linear strategy");
}

#[test]
fn a_rescued_failure_of_run_once_play_reaches_later_batches_without_a_second_run() {
    let project = Project::new();
    let block = "{block: [{shell: 'echo ran >> log; false', run_once: play}, fail: {msg: went on}], rescue: [shell: echo r >> log]}";
    run(&project, "serial: 2", &[block], "").succeeds().hides("went on\"");
    assert_eq!(project.read("log"), "ran\nr\nr\nr\nr\n");
}

#[test]
fn a_block_is_retried_on_the_hosts_that_need_it() {
    let count = "{shell: 'echo >> {{ inventory_hostname }}; wc -l < {{ inventory_hostname }}', register: tries}";
    let stumble = "{fail: , when: inventory_hostname == 'b' and tries.stdout | int < 2}";
    let block = format!(
        "{{name: Join, block: [{count}, {stumble}], retries: 2, delay: 0.01, backoff: 2, \
        until: \"tries.stdout | int >= {{'a': 1, 'b': 1, 'c': 3, 'd': 9}}[inventory_hostname]\", \
        always: [shell: 'echo always >> {{{{ inventory_hostname }}}}']}}"
    );
    for strategy in ["strategy: linear", "strategy: free"] {
        let project = Project::new();
        let run = run(&project, strategy, &[&block], "").exits(2).shows("did not hold after 3 attempts");
        let run = run.shows("FAILED - RETRYING: [c]: Join (1 retries left)");
        run.recaps("b", "failed=0 rescued=1").recaps("c", "failed=0 rescued=0").recaps("d", "failed=1");
        assert_eq!(
            ["a", "b", "c", "d"].map(|host| project.read(host)),
            [1, 2, 3, 3].map(|tries| "\n".repeat(tries) + "always\n")
        );
    }
}

#[test]
fn a_retried_block_is_rescued_once_and_is_not_judged_if_passed_over() {
    let project = Project::new();
    let block = "{block: [shell: 'echo try >> log; false'], retries: 1, delay: 0, rescue: [shell: echo rescue >> log]}";
    run(&project, "", &[block], "-l a").succeeds();
    assert_eq!(project.read("log"), "try\ntry\nrescue\n");
    run(&project, "", &["{block: [fail: ], retries: 1, delay: 0}", "ping:"], "-l a")
        .exits(2)
        .recaps("a", "ok=0 failed=1");
    run(&project, "", &["{block: [ping: ], until: nothing.yet, when: false}"], "").succeeds();
    run(&project, "", &["{block: [ping: ], until: nothing.yet, tags: never}"], "").succeeds();
    run(&project, "", &["{block: [ping: ], until: nothing.yet}"], "").exits(2).shows("An 'until' expression failed");
    run(&project, "", &["{block: [ping: ], delay: 1}"], "").exits(4).shows("need `until` or `retries`");
}

#[test]
fn backoff_applies_to_a_task() {
    // Only the limit lets this end in time.
    let task = "{fail: , retries: 2, delay: 1000, backoff: {factor: 2, max_delay: 0.01}}";
    run(&Project::new(), "", &[task], "-l a").exits(2).shows("(1 retries left)");
}

fn recapped(run: &Run) -> Vec<String> {
    run.stdout.lines().filter_map(|line| Some(line.split_once(" : ok=")?.0.trim().to_owned())).collect()
}

#[test]
fn slices_divide_the_hosts_in_a_way_that_never_changes() {
    let project = Project::new().example("slices");
    let slice = |flags: &str| project.playbox(&format!("run -i inventory.ini site.yml --slice {flags}"));
    let shares = ["1/3", "2/3", "3/3"].map(|share| recapped(&slice(share).succeeds()).join(" "));
    assert_eq!(shares, ["web03 web05 web07 web09 web10", "web01 web04 web08 web12", "web02 web06 web11"]);
    assert_eq!(
        recapped(&slice("0/3 -i other,").succeeds().hides("[ERROR]")).join(" ").replace("other ", ""),
        shares[2]
    );
    for wrong in ["4/3", "0/0", "1", "a/b"] {
        slice(wrong).exits(2).shows("expected I/N");
    }
}

#[test]
fn every_slice_refuses_what_would_change_its_meaning() {
    let project = Project::new()
        .file("pool.j2", "{% for h in groups.all %}\n{{ hostvars[h].ansible_default_ipv4 }}\n{% endfor %}");
    for (keywords, task, reason) in [
        ("serial: 2", "ping:", "has `serial`"),
        ("max_fail_percentage: 10", "ping:", "has `max_fail_percentage`"),
        ("any_errors_fatal: true", "ping:", "has `any_errors_fatal`"),
        ("", "{ping: , run_once: true, when: maybe}", "has `run_once`"),
        ("", "{ping: , throttle: 1}", "has `throttle`"),
        ("", "add_host: {name: e}", "uses `add_host`"),
        ("", "meta: end_play", "ends early"),
        ("", "debug: {var: ansible_play_hosts}", "reads `ansible_play_hosts`"),
        ("pre_tasks: [{ping: , register: answer}]", "debug: {var: hostvars.a.answer}", "another host's `answer`"),
        ("", "template: {src: pool.j2, dest: x}", "another host's `ansible_default_ipv4`"),
    ] {
        for slice in ["--slice 1/2", "--slice 1/1000"] {
            run(&project, keywords, &[task], slice).exits(4).shows(reason).hides("PLAY");
        }
    }
}

#[test]
fn a_slice_reads_other_hosts_inventory_and_never_guesses_their_results() {
    let project = Project::new().file("group_vars/all.yml", "port: 80").file("once.yml", "- {ping: , run_once: true}");
    let ports = "assert: {that: \"groups.all | map('extract', hostvars, 'port') | sum == 320\"}";
    let own = "assert: {that: [\"hostvars[inventory_hostname].answer is defined\", hostvars.a.absent is undefined]}";
    let registers = "{ping: , register: answer}";
    run(&project, "", &[registers, ports, own], "--slice 1/2").succeeds().shows("ok=3");

    let hidden = "vars: {answers: \"{% for h in groups.all %}{{ hostvars[h].answer | default('') }}{% endfor %}\", file: once.yml}";
    run(&project, hidden, &[registers, "debug: {msg: '{{ answers }}'}"], "--slice 1/2")
        .exits(2)
        .shows("another host's `answer`");
    let elsewhere = "{include_vars: answer.yml, when: inventory_hostname == 'a'}";
    run(&project, hidden, &[elsewhere, "debug: {msg: '{{ answers }}'}"], "--slice 1/2")
        .exits(2)
        .shows("another host's `answer`");
    run(&project, hidden, &["include_tasks: '{{ file }}'"], "--slice 1/2").exits(1).shows("has `run_once`");
}

#[test]
fn a_run_needs_no_writable_home() {
    // Nothing can be made under a file, not even by root.
    let project = Project::new().example("slices");
    let home = project.path("site.yml/home").display().to_string();
    let project = project.env("HOME", &home).env("XDG_CACHE_HOME", &home);
    project.playbox("run -i inventory.ini site.yml -l web01").succeeds().recaps("web01", "ok=1");
}

#[test]
fn the_indexed_job_is_valid_restricted_and_covers_every_host() {
    let (cluster, project) = (Service::kubernetes(), Project::new().example("slices"));
    cluster.shell(
        "kubectl create namespace jobs; kubectl label namespace jobs pod-security.kubernetes.io/warn=restricted",
    );
    let create = format!(
        "kubectl create -n jobs --validate=strict --warnings-as-errors -o json -f {}",
        project.path("job.yml").display()
    );
    let job: serde_json::Value = serde_json::from_str(&cluster.shell(&create)).unwrap();
    assert_eq!(job["spec"]["completionMode"], "Indexed");

    let arguments = job["spec"]["template"]["spec"]["containers"][0]["args"].as_array().unwrap();
    let pod = |index: u64| {
        let arguments = arguments.iter().map(|word| word.as_str().unwrap().replace("$(INDEX)", &index.to_string()));
        recapped(&Run::of(&mut project.command(arguments)).succeeds())
    };
    let mut hosts: Vec<String> = (0..job["spec"]["completions"].as_u64().unwrap()).flat_map(pod).collect();
    hosts.sort();
    assert_eq!(hosts, (1..=12).map(|number| format!("web{number:02}")).collect::<Vec<_>>());
}
