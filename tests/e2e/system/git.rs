//! `git`, with the real git.

use std::fs;
use std::process::Command;

use playbox_tests::{Response, Run, Server};

use super::Scenario;

const ORIGIN: &str = "git config --global user.name Nobody; git config --global user.email nobody@example.org
git config --global protocol.file.allow always
git init -b main /srv/origin; cd /srv/origin
for version in 1 2; do echo $version >file; git add file; git commit -m $version; git tag -a v$version -m v$version; done
git checkout -b next; echo next >file; git commit -am next; git checkout main";

fn with_origin() -> Scenario {
    let mut scenario = Scenario::new();
    scenario.shell(ORIGIN);
    scenario
}

fn checkout(more: &str) -> String {
    format!("git: {{repo: /srv/origin, dest: /srv/shop, {more}}}")
}

fn commit(content: &str) -> String {
    format!("cd /srv/origin; echo {content} >file; git commit -am {content}")
}

fn has(content: &str) -> String {
    format!("test $(cat /srv/shop/file) = {content}")
}

#[test]
fn a_checkout_follows_its_version() {
    with_origin()
        .converges(&checkout(""))
        .holds("last.before == last.after and not last.remote_url_changed")
        .shell(&commit("3"))
        .changes_nothing(&checkout("update: false"))
        .converges(&checkout(""))
        .converges(&checkout("version: v1"))
        .push("set_fact: {first: '{{ last.after }}'}")
        .converges(&checkout("version: next"))
        .changes_nothing(&checkout(""))
        .shell(&has("next"))
        .converges(&checkout("version: '{{ first[:10] }}'"))
        .shell("echo mine >/srv/shop/untracked; echo mine >/srv/shop/file")
        .fails(&checkout("version: v1"), "Local modifications exist")
        .converges(&checkout("version: v1, force: true"))
        .shell(&has("1"))
        .fails(&checkout("version: nonesuch"), "Failed to checkout nonesuch")
        .fails(&format!("{}, check_mode: true", checkout("version: nonesuch")), "couldn't find remote ref nonesuch")
        .fails("git: {repo: /srv/origin, dest: /srv/x, version: v9.9}, check_mode: true", "couldn't find remote ref")
        .shell("cp -r /srv/origin /srv/mirror")
        .converges("git: {repo: /srv/mirror, dest: /srv/shop, version: v1}")
        .converges(&checkout("version: v2, archive: /srv/out/shop.tar.gz, archive_prefix: shop/"))
        .shell("test $(tar -xOf /srv/out/shop.tar.gz shop/file) = 2")
        .converges(&checkout("version: v2, separate_git_dir: /srv/apart"))
        .shell("test -f /srv/shop/.git")
        .fails("git: {repo: /srv/origin, dest: /srv/x, version: --upload-pack=id}", "cannot begin with")
        .fails("git: {repo: '--upload-pack=touch /srv/ran', dest: /srv/x}", "")
        .shell("test ! -e /srv/ran")
        .run();
}

#[test]
fn shallow_and_bare_clones_and_submodules() {
    with_origin()
        .converges(&checkout("depth: 1, umask: '077'"))
        .shell("cd /srv/shop; test $(git rev-list --count HEAD) = 1; test $(stat -c %a file) = 600")
        .converges(&checkout("depth: 1, version: next"))
        .converges(&checkout("depth: 1, version: v1"))
        .converges("git: {repo: /srv/origin, dest: /srv/bare, bare: true}")
        .shell(&commit("3"))
        .converges("git: {repo: /srv/origin, dest: /srv/bare, bare: true}")
        .task("git: {repo: /srv/origin, clone: false, update: false, version: v1}")
        .converges("git: {repo: /srv/origin, dest: /srv/pinned, version: v2, remote: up}")
        .shell("git init -b main /srv/outer; cd /srv/outer; git submodule add /srv/origin inner; git commit -m inner")
        .converges("git: {repo: /srv/outer, dest: /srv/whole}")
        .shell(&commit("4"))
        .changes_nothing("git: {repo: /srv/outer, dest: /srv/whole}")
        .changes("git: {repo: /srv/outer, dest: /srv/whole, track_submodules: true}")
        .changes_nothing("git: {repo: /srv/outer, dest: /srv/whole, track_submodules: true}")
        .shell("test $(cat /srv/whole/inner/file) = 4")
        .run();
}

#[test]
fn only_signed_commits_are_checked_out() {
    with_origin()
        .fails(&checkout("verify_commit: true"), "Failed to verify GPG signature")
        .shell("test ! -e /srv/shop/file")
        .shell("gpg --batch --passphrase '' --quick-generate-key nobody@example.org ed25519; cd /srv/origin; git commit -Snobody@example.org --allow-empty -m signed")
        .fails(&checkout("verify_commit: true, gpg_allowlist: [ABCD]"), "does not include the public key")
        .converges(&checkout("verify_commit: true"))
        .shell(&has("2"))
        .run();
}

#[test]
fn ssh_options_reach_ssh() {
    let mut scenario = with_origin();
    let repository = format!(
        "repo: 'ssh://root@{}:{}/srv/origin', dest: /srv/shop",
        scenario.fleet.address(1),
        scenario.fleet.port()
    );
    scenario
        .shell("ssh-keygen -qt ed25519 -N '' -f '/srv/a key'; cat '/srv/a key.pub' >>/etc/ssh/fleet_authorized_keys")
        .fails(&format!("git: {{{repository}, key_file: /srv/a key}}"), "Host key verification failed")
        .converges(&format!("git: {{{repository}, key_file: /srv/a key, accept_newhostkey: true}}"))
        .run();
}

#[test]
fn a_password_is_in_no_argument_and_no_file() {
    let origin = tempfile::tempdir().unwrap();
    let setup = "git init -b main; git -c user.name=N -c user.email=n@example.org -c commit.gpgsign=false commit --allow-empty -m 1; git update-server-info";
    Run::of(Command::new("sh").args(["-ec", setup]).current_dir(&origin)).succeeds();
    let server = Server::start(move |request| {
        if request.header("authorization") != Some("Basic YW5uOnMzY3JldA==") {
            return Response::new(401, "").header("WWW-Authenticate", "Basic realm=\"git\"");
        }
        let path = origin.path().join(format!(".git{}", request.target.split('?').next().unwrap()));
        fs::read(path).map_or(Response::new(404, ""), |bytes| Response::new(200, bytes))
    });
    let repository = format!("http://ann:s3cret@127.0.0.1:{}/", server.port);
    Scenario::new()
        .shell("printf '#!/bin/sh\\necho \"$@\" >>/srv/arguments; exec git \"$@\"' >/srv/spy; chmod +x /srv/spy")
        .converges(&format!("git: {{repo: '{repository}', dest: /srv/shop, executable: /srv/spy}}"))
        .shell("grep -q clone /srv/arguments; ! grep -r 's3c[r]et' /srv/arguments /srv/shop")
        .run();
}

#[test]
fn the_rarer_parameters_take_effect() {
    let clone = |folder: &str, more: &str| format!("git: {{repo: /srv/origin, dest: /srv/{folder}, {more}}}");
    with_origin()
        .shell(
            r#"git clone /srv/origin /srv/part; cd /srv/origin; git submodule add /srv/part part; git commit -m part
            git update-ref refs/changes/1 $(git commit-tree -m change v1^{tree})
            printf '#!/bin/sh\necho "$*" >/tmp/ssh; exit 1\n' >/usr/local/bin/ssh; chmod +x /usr/local/bin/ssh"#,
        )
        .changes(&clone("one", "version: main, single_branch: true, recursive: false, reference: /srv/part"))
        .shell("cd /srv/one; test -z \"$(git branch -r | grep next)\"; test ! -e part/file; grep part .git/objects/info/alternates")
        .converges(&clone("two", "refspec: '+refs/changes/*:refs/changes/*', version: refs/changes/1"))
        .shell("test $(cat /srv/two/file) = 1")
        .fails("git: {repo: 'node1:shop', dest: /srv/three, ssh_opts: -oCompression=yes, accept_hostkey: true}", "Failed to reach")
        .shell("grep -e '-oCompression=yes -o StrictHostKeyChecking=no' /tmp/ssh")
        .run();
}

#[test]
fn local_branches_are_kept() {
    with_origin()
        .changes(&checkout("version: v1"))
        .shell("cd /srv/shop; git rev-parse refs/heads/main; git branch own v2")
        .converges(&checkout("version: own"))
        .shell("test $(git -C /srv/shop branch --show-current) = own")
        .fails(&checkout(""), "Failed to checkout branch own")
        .changes("git: {repo: /srv/origin, dest: /srv/mirror, bare: true, version: next}")
        .shell("grep main /srv/mirror/HEAD")
        .run();
}

#[test]
fn a_refspec_can_make_the_version() {
    let request = checkout("version: pr/7, refspec: '+refs/pull/7/head:refs/remotes/origin/pr/7'");
    with_origin()
        .shell("git -C /srv/origin update-ref refs/pull/7/head next")
        .converges(&request)
        .shell(&has("next"))
        .shell("git -C /srv/origin update-ref refs/pull/7/head v1^{commit}")
        .changes(&request)
        .shell(&has("1"))
        .run();
}
