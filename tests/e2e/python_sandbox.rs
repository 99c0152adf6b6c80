//! The interpreter that runs Python modules in the sandbox: what a task starts from, and how it can end.

use std::process::Command;

use playbox_tests::{Project, Run};

use crate::python::ANSIBLE;

const IMPORT: &str = "from ansible.module_utils.basic import AnsibleModule\n";

fn project(module: &str) -> Project {
    let path = format!("/usr/bin:/bin:{}", *ANSIBLE);
    Project::new().env("PATH", &path).file("library/probe.py", format!("{IMPORT}{module}\n"))
}

fn run(project: &Project, tasks: &[&str]) -> Run {
    let head = "- hosts: localhost\n  gather_facts: false\n  tasks:\n".to_owned();
    project.write("site.yml", tasks.iter().fold(head, |text, task| format!("{text}  - {task}\n")));
    project.playbox("run site.yml")
}

/// Asserts something of `seen`, the list of what a loop's items returned under that name.
fn sees(project: &Project, task: &str, claim: &str) {
    let seen = "\"{{ all.results | map(attribute='seen') }}\"";
    let check = format!("{{assert: {{that: \"{claim}\", fail_msg: {seen}}}, vars: {{seen: {seen}}}}}");
    run(project, &[&format!("{{{task}, register: all}}"), &check]).succeeds();
}

#[test]
fn nothing_that_a_task_changes_in_memory_reaches_the_next() {
    let module = "import json, sys\nfrom ansible.module_utils import kept\n\
        module = AnsibleModule({'size': {'type': 'int'}})\n\
        seen = [len(kept.items), hasattr(json, 'mark'), 'csv' in sys.modules, kept.block.count(1)]\n\
        kept.items.append(bytearray(module.params['size']))\n\
        kept.block[::4096] = b'\\1' * len(kept.block[::4096])\n\
        json.mark = __import__('csv')\n\
        module.exit_json(seen=seen)";
    let project = project(module).file("module_utils/kept.py", "items = []\nblock = bytearray(3_000_000)\n");
    // The large one makes the memory grow.
    let task = "probe: {size: '{{ item }}'}, loop: [1, 1000, 50000000, 1, 1]";
    sees(&project, task, "seen == [[0, false, false, 0]] * 5");
}

#[test]
fn what_is_drawn_at_import_is_drawn_for_each_task() {
    let module = "import random, uuid\nfrom ansible.module_utils.drawn import TOKEN\nOWN = uuid.uuid4().hex\nimport json\n\
        AnsibleModule({}).exit_json(seen=[TOKEN, OWN, random.random()])";
    let drawn = "import os\ndef draw():\n    return os.urandom(8).hex()\nclass Holder:\n    token = draw()\nTOKEN = Holder.token\n";
    for drawn in [drawn, "TOKEN = None\n"] {
        let project = project(module).file("module_utils/drawn.py", drawn);
        let count = if drawn.contains("urandom") { 9 } else { 6 };
        sees(&project, "probe: {}, loop: [1, 2, 3]", &format!("seen | flatten | unique | length == {count}"));
    }
}

#[test]
fn what_an_import_asks_of_the_machine_is_answered_for_each_task() {
    let module = "from ansible.module_utils.asking import SEEN\nAnsibleModule({}).exit_json(seen=SEEN)";
    let project = project(module).file("module_utils/asking.py", "import os\nSEEN = os.environ.get('COLOUR')\n");
    // More kinds than there are images for.
    let items = "(range(12) | map('string') | list) * 2";
    let task = format!("probe: {{}}, environment: {{COLOUR: '{{{{ item }}}}'}}, loop: \"{{{{ {items} }}}}\"");
    sees(&project, &task, &format!("seen == {items}"));
}

#[test]
fn an_image_from_an_earlier_run_serves_only_the_same_code_and_holds_no_secret() {
    let module = "from ansible.module_utils.slow import SEEN\nAnsibleModule({}).exit_json(seen=SEEN)";
    let slow = |seen: &str| format!("import os\nsum(range(10_000_000))\nSEEN = {seen}\n");
    let project = project(module);
    let task = "probe: {}, environment: {TOKEN: hunter2-Zq7}, loop: [1]";
    for (seen, expected) in [("1", "1"), ("1", "1"), ("2", "2"), ("os.environ['TOKEN']", "'hunter2-Zq7'")] {
        project.write("module_utils/slow.py", slow(seen));
        sees(&project, task, &format!("seen == [{expected}]"));
    }
    let images = playbox_tests::playbox().with_file_name("test-cache/playbox-images");
    let search = |text: &str| Run::of(Command::new("grep").args(["-rlsF", text]).arg(&images)).stdout;
    assert_ne!(search(&project.path("module_utils/slow.py").display().to_string()), "");
    assert_eq!(search("hunter2-Zq7"), "");
}

#[test]
fn a_module_runs_however_its_file_is_saved_or_laid_out() {
    let plain = format!("{IMPORT}AnsibleModule({{}}).exit_json(seen='é')");
    let sources: [Vec<u8>; 5] = [
        format!("\u{feff}#!/usr/bin/python\n{plain}\n").replace('\n', "\r\n").into(),
        format!("# coding: latin-1\n{plain}").chars().map(|letter| letter as u8).collect(),
        format!("{IMPORT}module = AnsibleModule({{}})\ntry:\n    import json\nfinally:\n    module.exit_json(seen='é')").into(),
        format!("from __future__ import annotations\n{IMPORT}def main(a: no = 1): AnsibleModule({{}}).exit_json(seen='é')\nmain()").into(),
        "def main(): AnsibleModule({}).exit_json(seen='é')\n#<<INCLUDE_ANSIBLE_MODULE_COMMON>>\nmain()".into(),
    ];
    for source in sources {
        sees(&project("").file("library/probe.py", source), "probe: {}, loop: [1, 2]", "seen == ['é', 'é']");
    }
}

#[test]
fn asking_which_system_this_is_needs_no_grant() {
    let module = "import platform\nfrom ansible.module_utils.common import sys_info\n\
        AnsibleModule({}).exit_json(seen=[sys_info.get_distribution(), sys_info.get_distribution_version(), platform.processor()])";
    sees(&project(module), "probe: {}, loop: [1]", "seen[0][0] == 'Debian' and seen[0][1] is version('12', '>=')");
}

#[test]
fn questions_about_the_interpreter_are_answered_for_the_machine() {
    let module = "import platform, struct, sys\n\
        AnsibleModule({}).exit_json(seen=[struct.calcsize('bP'), struct.Struct('L').size, struct.calcsize('<L'), \
        sys.maxsize > 2**32, 'a b'.split(' ', sys.maxsize), platform.libc_ver()[0], sys.executable])";
    let task = "probe: {}, vars: {ansible_python_interpreter: /opt/python}, loop: [1]";
    sees(&project(module), task, "seen[0] == [16, 8, 4, true, ['a', 'b'], 'glibc', '/opt/python']");
    run(&project(""), &["community.general.python_requirements_info:"]).shows("reports on the host's own Python");
}

#[test]
fn temporary_and_unpacked_files_are_as_they_would_be_on_the_host() {
    let module = "import os, tarfile, tempfile\nmodule = AnsibleModule({'path': {}, 'src': {}, 'dest': {}})\n\
        path = module.params['path']\nhandle, name = tempfile.mkstemp(dir=os.path.dirname(path))\n\
        os.write(handle, b'new')\nos.close(handle)\nos.replace(name, path)\n\
        open(tempfile.mkdtemp(prefix=path + '.') + '/kept', 'w').write('kept\\n')\n\
        tarfile.open(module.params['src']).extractall(module.params['dest'])\n\
        backup = tempfile.NamedTemporaryFile(delete=False)\nbackup.write(b'old')\n\
        module.exit_json(backup=backup.name)";
    let prepare = "shell: mkdir -m 2775 shared out && chgrp 4321 shared && setfacl -d -m u:1234:r shared \
        && touch member && chown 4321 member && chmod 664 member && tar -cf in.tar member";
    let probe = "{probe: {path: '{{ playbook_dir }}/shared/file', src: in.tar, dest: out}, register: done}";
    let look = "{shell: 'stat -c %g shared/file; getfacl -n shared/file; stat -c %u:%a out/member; \
        cat shared/file.*/kept {{ done.backup }} && rm {{ done.backup }}', register: found}";
    let claims = "assert: {that: [\"found.stdout_lines[0] == '4321'\", \"'user:1234:r--' in found.stdout\", \
        \"found.stdout_lines[-3:] == ['4321:664', 'kept', 'old']\"], fail_msg: '{{ found.stdout }}'}";
    run(&project(module), &[prepare, probe, look, claims]).succeeds();
    run(&project("import tempfile\ntempfile.mkdtemp(dir='library')"), &["probe:"]).exits(2).shows("library/**");
}

#[test]
fn the_current_folder_follows_a_rename_and_a_timeout_keeps_what_was_printed() {
    let module = "import glob, os, subprocess\nmodule = AnsibleModule({'path': {}})\n\
        top = module.params['path']\nos.chdir(top + '/app')\n\
        os.rename(top + '/app', top + '/old')\nos.mkdir(top + '/app')\nopen('made', 'w').close()\n\
        try: subprocess.run('echo so far; exec sleep 30', shell=True, timeout=2, capture_output=True)\n\
        except subprocess.TimeoutExpired as late: module.exit_json(seen=late.stdout)";
    let project =
        project(module).file("srv/app/.keep", "").file("playbox.lock", "format: 1\ngrants: {probe: {run: [sh]}}");
    sees(
        &project,
        &format!("probe: {{path: {}}}, loop: [1]", project.path("srv").display()),
        "seen[0] is search('so far')",
    );
    assert!(project.path("srv/old/made").exists() && !project.path("srv/app/made").exists());
}

#[test]
fn a_denial_hides_secret_arguments_and_says_what_was_left_half_done() {
    let module = "module = AnsibleModule({'path': {}, 'pin': {'no_log': True}, 'word': {}})\n\
        with open(module.params['path'], 'w') as file: file.write('new')\n\
        part = module.params['pin'] or (module.params['word'] or '')[1:]\n\
        open('beside-' + part, 'w') if part else module.run_command(['false'])\nmodule.exit_json()";
    let project = project(module);
    let tasks = ["{probe: {path: conf, pin: '{{ 9 * 123456 }}'}, ignore_errors: true}", "probe: {path: conf}"];
    run(&project, &tasks)
        .exits(2)
        .shows("beside-********")
        .hides("1111104")
        .shows("{run: [\"false\"]}")
        .shows("stopped halfway, and may have changed");
    run(&project, &["{probe: {path: conf, word: xhunter2}, no_log: true}"]).exits(2);
    project.playbox("run site.yml --learn").succeeds().hides("hunter2");
    assert!(project.path("beside-hunter2").exists() && !project.path("playbox.lock").exists());
}

#[test]
fn large_integers_and_bytes_that_are_not_text_come_back_exactly() {
    let project = project(
        "module = AnsibleModule({'given': {'type': 'raw'}})\nmodule.exit_json(seen=[module.params['given'], '\\udcff'])",
    );
    let task = "probe: {given: '{{ item }}'}, loop: \"{{ [[2 ** 70]] }}\"";
    sees(&project, task, "seen[0][0] == [2 ** 70] and seen[0][1] | b64encode == '/w=='");
}

#[test]
fn a_module_that_goes_wrong_fails_its_task_and_the_next_runs() {
    let module = "module = AnsibleModule({'way': {}, 'secret': {'no_log': True}})\nway = module.params['way']\n\
        def deep(): return list(map(lambda _: deep(), [1]))\n\
        if way == 'raise': raise ValueError('bad ' + module.params['secret'])\n\
        if way == 'recurse': deep()\n\
        if way == 'hoard': hoard = [bytearray(1 << 28) for _ in range(8)]\n\
        if way == 'exit': exit('gave up')\n\
        while way == 'spin': pass\n\
        module.exit_json(changed=True)";
    let project = project(module).file("library/broken.py", format!("{IMPORT}def (\n"));
    let failing = |way| format!("{{probe: {{way: {way}, secret: hunter2}}, ignore_errors: true}}");
    let [raises, recurses, hoards, exits] = ["raise", "recurse", "hoard", "exit"].map(failing);
    let spins = "{probe: {way: spin}, timeout: 1, ignore_errors: true}";
    let broken = "{broken: {}, ignore_errors: true}";
    run(&project, &[&raises, &recurses, &hoards, &exits, spins, broken, "probe: {way: well}"])
        .recaps("localhost", "ignored=6 changed=1")
        .shows("bad ********")
        .shows("recursion")
        .shows("more memory than its limit")
        .shows("gave up")
        .shows("broken.py, line 2")
        .hides("hunter2");
}

#[test]
fn facts_beyond_its_own_name_need_a_grant() {
    let project =
        project("module = AnsibleModule({'name': {}})\nmodule.exit_json(ansible_facts={module.params['name']: 'set'})");
    let tasks =
        ["probe: {name: probe_colour}", "probe: {name: colour}", "debug: {msg: '{{ probe_colour }} and {{ colour }}'}"];
    run(&project, &tasks).exits(2).shows("set the fact `colour`");
    project.write("playbox.lock", "format: 1\ngrants: {probe: {allow: [facts]}}\n");
    run(&project, &tasks).succeeds().shows("set and set");
}
