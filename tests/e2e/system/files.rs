//! What the file modules keep: bytes that are not UTF-8, a copy's metadata, and what a link led to.

use playbox_tests::{Response, Server};

use super::Scenario;

#[test]
fn edits_take_and_find_bytes_that_are_not_utf8() {
    Scenario::new()
        .task(r"command: {argv: [printf, 'caf\351']}")
        .push("set_fact: {odd: '{{ last.stdout }}'}")
        .task("command: {argv: [sh, -c, 'cat; echo $0', '{{ odd }}'], stdin: '{{ odd }}'}")
        .holds("last.stdout_lines == [odd, odd]")
        .converges("copy: {dest: /srv/json, content: ['{{ odd }}']}")
        .shell(r#"printf %s '["caf\udce9"]' | cmp - /srv/json"#)
        .converges("lineinfile: {path: /srv/text, line: '{{ odd }}', create: true}")
        .converges("blockinfile: {path: /srv/text, block: '{{ odd }}', marker: '{mark} {{ odd }}'}")
        .converges("replace: {path: /srv/text, regexp: '^END {{ odd }}$', replace: '{{ odd }} end'}")
        .converges(r"lineinfile: {path: /srv/text, regexp: '^BEGIN caf(\udce9)$', line: '\1{{ odd }}', backrefs: true}")
        .shell(r"printf 'caf\351\n\351caf\351\ncaf\351\ncaf\351 end\n' | cmp - /srv/text")
        .converges("ini_file: {path: /srv/ini, section: '{{ odd }}', option: '{{ odd }}', value: '{{ odd }}'}")
        .shell(r"printf '\n[caf\351]\ncaf\351 = caf\351\n' | cmp - /srv/ini")
        .converges("cron: {cron_file: /srv/cron, user: root, name: '{{ odd }}', job: '{{ odd }}'}")
        .shell(r"printf '#Ansible: caf\351\n* * * * * root caf\351\n' | cmp - /srv/cron")
        .task("slurp: {src: /srv/ini, armor: false}")
        .holds("odd in last.content")
        .task(r"wait_for: {path: /srv/ini, search_regex: '= (.*)'}")
        .holds("last.match_groups == [odd]")
        .task("find: {paths: /srv, contains: '{{ odd }} end'}")
        .holds("last.matched == 1")
        .run();
}

#[test]
fn requests_and_responses_keep_their_bytes() {
    let server = Server::start(|request| Response::new(200, [request.target.as_bytes(), b" ", &request.body].concat()));
    let url = server.url();
    Scenario::new()
        .push("set_fact: {odd: \"{{ '6f8=' | b64decode }}\"}")
        .task(&format!("uri: {{url: '{url}/{{{{ odd }}}}', method: PUT, body: '{{{{ odd }}}}', return_content: true}}"))
        .holds("last.content == '/%E9%FF ' ~ odd")
        .run();
    assert_eq!(server.requests()[0].body, b"\xe9\xff");
}

#[test]
fn a_copy_on_the_host_has_its_times_and_access_lists() {
    const DESCRIBE: &str = "describe() { (cd $1; stat -c '%n %Y %a' . $2; getfacl . $2); }";
    Scenario::new()
        .shell("mkdir -p /srv/tree/inner; cd /srv/tree; echo a > plain; echo b > inner/shared; echo old > ../private")
        .shell("cd /srv/tree; setfacl -m u:bin:r . inner/shared; setfacl -d -m u:daemon:r .; chmod 555 inner")
        .shell("cd /srv/tree; touch -d @1500000000 . inner plain inner/shared; chown bin ../private; chmod 600 ../private")
        .converges("copy: {src: /srv/tree/, dest: /srv/twin, remote_src: true}")
        .shell(&format!(
            r#"{DESCRIBE}; all='plain inner inner/shared'; [ "$(describe /srv/tree "$all")" = "$(describe /srv/twin "$all")" ]"#
        ))
        .converges("copy: {src: /srv/tree/inner/shared, dest: /srv/single, remote_src: true}")
        .shell("getfacl /srv/single | grep user:bin:r; test $(stat -c %Y /srv/single) = 1500000000")
        .converges("copy: {src: /srv/tree/plain, dest: /srv/private, remote_src: true}")
        .shell("test $(stat -c %U.%a.%Y /srv/private) = bin.600.1500000000")
        .run();
}

#[test]
fn a_file_that_its_user_cannot_read_keeps_its_access_list() {
    Scenario::new()
        .shell(
            "mkdir /srv/own; cd /srv/own; echo old > file; setfacl -m u:daemon:r file; chmod 240 file; chown -R bin .",
        )
        .changes("copy: {content: new, dest: /srv/own/file}, become: true, become_user: bin")
        .shell("test $(cat /srv/own/file) = new; getfacl /srv/own/file | grep user:daemon:r")
        .run();
}

#[test]
fn a_download_takes_the_place_of_a_link() {
    let url = Server::start(|_| Response::new(200, "new")).url();
    let untouched = "test $(cat /srv/old) = old; test $(stat -c %U.%a /srv/old) = bin.640";
    Scenario::new()
        .shell("cd /srv; echo old > old; chown bin old; chmod 640 old; ln -s old fetched; ln -s old asked")
        .changes(&format!("get_url: {{url: '{url}', dest: /srv/fetched, force: true, backup: true}}"))
        .push("set_fact: {kept: '{{ last.backup_file }}'}")
        .push("command: 'cmp /srv/old {{ kept }}'")
        .changes(&format!("uri: {{url: '{url}', dest: /srv/asked, mode: g-r}}"))
        .shell(&format!("{untouched}; cd /srv; test $(cat fetched asked) = newnew"))
        .shell("test $(stat -c %U.%a /srv/fetched /srv/asked | tr -d '\n') = bin.640bin.600")
        .changes_nothing(&format!("get_url: {{url: '{url}', dest: /dev/null}}"))
        .changes_nothing(&format!("uri: {{url: '{url}', dest: /dev/null}}"))
        .shell("test -c /dev/null; mkdir /srv/spool")
        .changes(&format!("get_url: {{url: '{url}', dest: /srv/spooled, tmp_dest: /srv/spool}}"))
        .holds("last.src.startswith('/srv/spool/')")
        .run();
}

#[test]
fn some_results_have_a_diff_without_diff_mode() {
    Scenario::new()
        .shell("touch /srv/limits")
        .task("pam_limits: {dest: /srv/limits, domain: a, limit_type: soft, limit_item: nofile, value: '1'}")
        .holds("last.diff.before == '' and 'nofile' in last.diff.after")
        .task("yum_repository: {name: shop, description: Shop, baseurl: 'file:///shop', reposdir: /srv}")
        .holds("last.diff.before == '' and '[shop]' in last.diff.after")
        .task("apt_repository: {repo: 'deb file:///shop a b', update_cache: false}")
        .holds("last.diff == []")
        .task("timezone: {name: Asia/Tokyo}, check_mode: true")
        .holds("last.diff.after.name == 'Asia/Tokyo'")
        .task("hostname: {name: other}, check_mode: true")
        .holds("last.diff.after.strip() == 'hostname = other'")
        .run();
}

#[test]
fn a_body_is_only_read_if_it_is_wanted() {
    let server = Server::start(|_| Response::new(200, "endless").cut_short());
    let url = server.url();
    Scenario::new()
        .changes_nothing(&format!("uri: {{url: '{url}', http_agent: probe}}"))
        .fails(&format!("uri: {{url: '{url}', return_content: true}}"), "read the response")
        .fails(&format!("uri: {{url: '{url}', use_gssapi: true}}"), "GSSAPI")
        .run();
    assert_eq!(server.requests()[0].header("user-agent"), Some("probe"));
}

#[test]
fn a_log_of_any_size_is_searched() {
    // The first match lies across the end of the first 8 MiB, and `begun` ends that much of the file.
    Scenario::new()
        .shell(r"mkdir /srv/logs; cd /srv/logs; truncate -s 8388596 log; printf '\nstep: begun again\n' >> log")
        .shell(r"truncate -s 40M /srv/logs/log; (sleep 1; printf '\nready on 80\n' >> /srv/logs/log) >/dev/null 2>&1 &")
        .task(r"wait_for: {path: /srv/logs/log, search_regex: '^ready on (\d+)$'}")
        .holds("last.match_groups == ['80']")
        .task(r"wait_for: {path: /srv/logs/log, search_regex: '^step: (.*)$'}")
        .holds("last.match_groups == ['begun again']")
        .fails(r"wait_for: {path: /srv/logs/log, search_regex: 'begun$|\Astep', timeout: 0}", "Timeout")
        .task("find: {paths: /srv/logs, contains: ready on}")
        .holds("last.matched == 1")
        .task(r"wait_for: {path: /srv/logs/log, search_regex: '(?s)again.*ready on (\d+)', timeout: 60}")
        .holds("last.match_groups == ['80'] and last.elapsed < 60")
        .task("find: {paths: /srv/logs, contains: '(?s)again.*ready', read_whole_file: true}")
        .holds("last.matched == 1")
        .shell(r"cd /srv/logs; printf first >log; truncate -s 33M log; printf 'last\n' >>log")
        .task("find: {paths: /srv/logs, contains: 'first.*last'}")
        .holds("last.matched == 1")
        .task(r"find: {paths: /srv/logs, contains: '\x00+last'}")
        .holds("last.matched == 0")
        .shell("truncate -s 257M /srv/logs/log")
        .task("find: {paths: /srv/logs, contains: absent, read_whole_file: true}")
        .holds("'past 256 MiB' in last.skipped_paths['/srv/logs/log']")
        .fails("wait_for: {path: /srv/logs/log, search_regex: '(?s)absent', timeout: 0}", "past 256 MiB")
        .run();
}

/// The host is made to look as if SELinux were on.
#[test]
fn nothing_is_made_if_the_policy_cannot_be_asked_for_its_context() {
    let mut scenario = Scenario::new();
    scenario.fleet.shell(
        1,
        "set -e; mount -t tmpfs none /sys/fs; mkdir -p /sys/fs/selinux /etc/selinux; echo 1 >/sys/fs/selinux/enforce
        touch /etc/selinux/config /srv/old; rm -f /usr/sbin/matchpathcon",
    );
    scenario
        .fails("file: {path: /srv/new/folder, state: directory}", "matchpathcon")
        .fails("copy: {dest: /srv/file, content: a}", "matchpathcon")
        .shell("test ! -e /srv/new -a ! -e /srv/file")
        .changes("copy: {dest: /srv/old, content: a}")
        .run();
}
