//! `subversion`, with the real svn.

use super::Scenario;

/// In `trunk`, `file` has the number of its revision, 1 or 2. Revision 3 copies that to `next`, and 4 changes it there.
const ORIGIN: &str = "svnadmin create /srv/origin; svn checkout file:///srv/origin /srv/work; cd /srv/work
mkdir trunk; echo 1 >trunk/file; svn add trunk; svn commit -m 1
echo 2 >trunk/file; svn commit -m 2
svn update; svn copy trunk next; svn commit -m 3
echo next >next/file; svn commit -m 4";

fn of(folder: &str, more: &str) -> String {
    format!("subversion: {{repo: 'file:///srv/origin/{folder}', dest: /srv/my@shop, {more}}}")
}

fn has(content: &str) -> String {
    format!("test $(cat /srv/my@shop/file) = {content}")
}

#[test]
fn a_working_copy_follows_its_revision_and_address() {
    Scenario::new()
        .shell(ORIGIN)
        .changes_nothing(&of("trunk", "checkout: false"))
        .converges(&of("trunk", "revision: 1"))
        .holds("last.before == last.after == ['Revision: 1', 'URL: file:///srv/origin/trunk']")
        .changes_nothing(&of("trunk", "update: false"))
        .changes(&(of("trunk", "") + ", check_mode: true"))
        .holds("[last.before, last.after] == ['Revision: 1', 'Revision: 4']")
        .converges(&of("trunk", "rev: 2"))
        .changes_nothing(&of("trunk", ""))
        .changes_nothing(&of("next", "switch: false"))
        .shell("echo mine >/srv/my@shop/file; echo mine >/srv/my@shop/untracked")
        .fails(&of("next", ""), "modified files exist")
        .shell(&has("mine"))
        .converges(&of("next", "force: true"))
        .shell(&(has("next") + "; test -e /srv/my@shop/untracked"))
        .changes_nothing("subversion: {repo: 'file:///srv/origin', checkout: false, update: false}")
        .holds("last.after == 'Revision: 4'")
        .fails("subversion: {repo: 'file:///srv/origin'}", "destination directory must be specified")
        .fails("subversion: {repo: --help, dest: /srv/other}", "--help")
        .run();
}

#[test]
fn files_are_exported_and_taken_over_in_place() {
    Scenario::new()
        .shell(ORIGIN)
        .changes(&(of("trunk", "export: true") + ", check_mode: true"))
        .changes(&of("trunk", "export: true"))
        .fails(&of("trunk", "export: true"), "already exists")
        .changes(&of("trunk", "export: true, force: true, revision: 1"))
        .shell(&(has("1") + "; test ! -e /srv/my@shop/.svn"))
        .fails(&of("trunk", ""), "not a subversion repository")
        .changes(&of("trunk", "in_place: true"))
        .shell(&(has("1") + "; rm -r /srv/my@shop/.svn"))
        .converges(&of("trunk", "in_place: true, force: true"))
        .shell(&has("2"))
        .run();
}

#[test]
fn a_password_is_in_no_argument() {
    let mut scenario = Scenario::new();
    let (address, port) = (scenario.fleet.address(2), scenario.fleet.port());
    let task = |more: &str| {
        format!(
            "subversion: {{repo: 'svn://{address}:{port}/origin/trunk', dest: /srv/shop, executable: /srv/svn, username: ada, {more}}}"
        )
    };
    scenario
        .shell(ORIGIN)
        .shell(&format!(
            r#"printf '[general]\nanon-access = none\npassword-db = passwd\n' >/srv/origin/conf/svnserve.conf
            printf '[users]\nada = sesame\n' >/srv/origin/conf/passwd
            printf '#!/bin/sh\necho "$*" >>/tmp/arguments; exec svn "$@"\n' >/srv/svn; chmod +x /srv/svn
            svnserve --daemon --root /srv --listen-host {address} --listen-port {port}"#
        ))
        .fails(&task("password: mistaken"), "svn: E")
        .shell("grep -e --trust-server-cert /tmp/arguments; rm /tmp/arguments")
        .converges(&task("password: sesame, validate_certs: true"))
        .shell("test -z \"$(grep -e sesame -e --trust /tmp/arguments)\"")
        .run();
}
