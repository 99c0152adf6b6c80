//! What the file modules promise beyond the recorded cases: bytes, boundaries, owners and downloads.

pub mod edits;
mod synchronize;
mod unarchive;

use std::fs;
use std::process::Command;

use playbox_tests::{Fleet, Project, Response, Run, Server};

fn play(project: &Project, tasks: &str) -> Run {
    project.run_playbook(&format!("- hosts: localhost\n  gather_facts: false\n  tasks:{tasks}"))
}

#[track_caller]
fn shell(project: &Project, text: &str) -> String {
    Run::of(Command::new("sh").args(["-ec", text]).current_dir(project.root())).succeeds().stdout
}

#[test]
fn edits_keep_the_bytes_of_other_lines() {
    let project = Project::new().file("app.ini", b"\xef\xbb\xbf[a]\r\nx=1\r\n; caf\xe9\r\ny=2\r\nz=3");
    let tasks = r"
    - lineinfile: {path: app.ini, regexp: '^x=1$', line: x=9}
    - replace: {path: app.ini, regexp: '=2$', replace: '=8'}
    - ini_file: {path: app.ini, section: a, option: w, value: 7}
    - blockinfile: {path: app.ini, block: b, insertbefore: '^\[a', marker: ';{mark}'}";
    play(&project, tasks).recaps("localhost", "changed=4");
    let edited = b"\xef\xbb\xbf;BEGIN\r\nb\r\n;END\r\n[a]\r\nx=9\r\n; caf\xe9\r\ny=8\r\nz=3\r\nw = 7\r\n";
    assert_eq!(fs::read(project.path("app.ini")).unwrap(), edited);
    play(&project, tasks).recaps("localhost", "changed=0");
}

#[test]
fn a_file_is_written_back_in_its_own_character_set() {
    let project = Project::new().file("wide", b"\xfe\xff\0a\0\n").file("narrow", b"\xe9\n");
    let tasks = "
    - lineinfile: {path: wide, line: é, insertbefore: BOF, encoding: utf-16}
    - lineinfile: {path: narrow, line: €, encoding: latin-1}";
    play(&project, tasks).exits(2).shows("cannot be converted");
    assert_eq!(fs::read(project.path("wide")).unwrap(), b"\xfe\xff\0\xe9\0\n\0a\0\n");
    assert_eq!(fs::read(project.path("narrow")).unwrap(), b"\xe9\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_replaced_file_keeps_its_access_list() {
    let project = Project::new().file("shared", "old\n");
    let before = shell(&project, "setfacl -m nobody:rwx shared; getfacl shared");
    play(&project, " [{copy: {content: new, dest: shared}}]").recaps("localhost", "changed=1");
    assert_eq!(shell(&project, "getfacl shared"), before);
}

/// The values are Ansible's, except that its backup gains the folder's list.
#[test]
fn only_new_things_gain_a_folders_default_access_list() {
    let fleet = Fleet::up(1);
    fleet.shell(
        1,
        "mkdir /srv/d /srv/t /dev/shm/d; echo x >/srv/t/f; tar cf /srv/t.tar -C /srv t; cd /srv/d
        for name in edited copied listed; do echo secret >$name; done; chmod 640 *
        setfacl -m u:daemon:r listed; setfacl -d -m u:deploy:rwx,o::- . /dev/shm/d",
    );
    let project = Project::new().file("hosts", fleet.inventory()).file(
        "site.yml",
        r#"
- hosts: fleet
  gather_facts: false
  tasks:
    - lineinfile: {path: /srv/d/listed, line: more}
    - copy: {dest: /srv/d/copied, content: more, mode: "0664"}
    - {lineinfile: {path: /srv/d/edited, line: more, backup: true}, register: edited}
    - command: mv {{ edited.backup }} /srv/d/backup
    - copy: {dest: "{{ item }}/d/new", content: more}
      loop: [/srv, /dev/shm]
    - file: {path: /srv/d/touched, state: touch}
    - file: {path: /srv/d/folder, state: directory, mode: "0750"}
    - unarchive: {src: /srv/t.tar, dest: /srv/d, remote_src: true}
"#,
    );
    project.playbox("run -i hosts site.yml").succeeds();
    let listed = fleet.shell(
        1,
        "cd /srv/d; for name in * t/f /dev/shm/d/new; do
            echo $(stat -c '%n %a' $name) $(getfacl -acEp $name | grep '^user:[a-z]')
        done",
    );
    let expected = "backup 640\ncopied 664\nedited 640\nfolder 750 user:deploy:rwx\nlisted 640 user:daemon:r--\nnew 644
t 755 user:deploy:rwx\ntouched 660 user:deploy:rwx\nt/f 644 user:deploy:rwx\n/dev/shm/d/new 644 user:deploy:rwx\n";
    assert_eq!(listed, expected);
}

#[test]
fn a_link_is_followed_only_to_where_its_owner_could_write() {
    let fleet = Fleet::up(1);
    fleet.shell(
        1,
        "useradd ada; groupadd team; usermod -aG team ada; cd /srv; mkdir -p links group listed masked closed hidden/open
        touch shared closed/file; chgrp team group shared; chmod 775 group; chmod 664 shared
        chmod 700 hidden; chmod 777 hidden/open; setfacl -m u:ada:rwx listed; setfacl -m u:ada:rwx,m::rx masked
        for name in group listed masked closed hidden/open shared; do ln -s /srv/$name links/; done
        ln -s /tmp links/tmp; ln -s /srv/group/new links/dangling; ln -s /srv/closed/new links/astray
        touch /tmp/roots; chown -h ada links/*",
    );
    let project = Project::new().file("hosts", fleet.inventory()).file(
        "site.yml",
        r#"
- hosts: fleet
  gather_facts: false
  tasks:
    - lineinfile: {path: "/srv/links/{{ item }}", line: x, create: true}
      loop: [group/file, group/below/file, listed/file, shared, tmp/new, dangling]
    - lineinfile: {path: "/srv/links/{{ item }}", line: x, create: true}
      loop: [masked/file, closed/file, open/file, tmp/roots, astray, group/../closed/other]
      register: refused
      failed_when: "'belongs to another user' not in refused.msg"
    - file: {path: "/srv/links/{{ item.0 }}", owner: ada, state: "{{ item.1 }}"}
      loop: [[tmp, link], [closed, directory], [astray, directory], [closed/file, file]]
      register: refused
      failed_when: "'belongs to another user' not in refused.msg"
"#,
    );
    project.playbox("run -i hosts site.yml").succeeds().recaps("node1", "changed=1");
    let written =
        fleet.shell(1, "cd /srv; grep -rlx x group listed masked closed hidden shared /tmp/new /tmp/roots | sort");
    assert_eq!(written, "/tmp/new\ngroup/below/file\ngroup/file\ngroup/new\nlisted/file\nshared\n");
}

#[test]
fn a_link_of_the_logins_user_is_followed_after_become() {
    let fleet = Fleet::up(1);
    fleet.shell(1, "mkdir /srv/release; su deploy -c 'ln -s /srv/release ~/current'");
    let project = Project::new().file("hosts", fleet.inventory()).file(
        "site.yml",
        "[{hosts: all, gather_facts: false, become: true, tasks: [{copy: {dest: /home/deploy/current/x, content: x}}]}]",
    );
    project.playbox("run -i hosts site.yml").exits(2).shows("belongs to another user");
    project.playbox("run -i hosts site.yml -e ansible_user=deploy -e ansible_become_password=deploy").succeeds();
    assert_eq!(fleet.shell(1, "cat /srv/release/x"), "x");
}

#[test]
fn recursing_leaves_what_a_link_points_at_outside_the_tree() {
    let project = Project::new().file("tree/inside", "").file("outside", "");
    shell(&project, "chmod 644 outside; ln -s ../outside tree/link");
    play(&project, " [{file: {path: tree, recurse: true, mode: '0700'}}]").succeeds().shows("were not followed");
    assert_eq!(shell(&project, "find outside tree/inside -perm 700"), "tree/inside\n");
}

#[test]
fn an_archive_cannot_write_outside_its_destination() {
    let project = Project::new().file("make/real/planted", "x").file("make/up", "x");
    shell(
        &project,
        r#"mkdir outside a b c d; cd make; ln -s "$PWD/../outside" link
        tar cf ../through-link.tar link; tar rf ../through-link.tar --transform s/real/link/ real/planted
        tar cPf ../dots.tar --transform 's,^,../outside/,' up
        tar cPf ../absolute.tar --transform "s,^,${PWD%/make}/outside/," up
        ln up same; tar cPf ../hard.tar --transform 's,^up,../make/up,RSh' up same"#,
    );
    let tasks = r#"
    - unarchive: {src: "{{ item.0 }}.tar", dest: "{{ item.1 }}"}
      loop: [[through-link, a], [dots, b], [absolute, c], [hard, d]]
      ignore_errors: true
      register: unpacked
    - assert: {that: "unpacked.results | map(attribute='failed') == [true, true, false, true]"}"#;
    play(&project, tasks).succeeds();
    assert_eq!(shell(&project, "ls outside; find c -name up | wc -l").trim(), "1");
}

#[test]
fn a_damaged_archive_changes_nothing() {
    let project = Project::new().file("app/first", "1").file("app/second", "2".repeat(5000));
    shell(&project, "mkdir out; tar cf whole.tar app/first app/second; head -c 3000 whole.tar >cut.tar");
    play(&project, " [{unarchive: {src: cut.tar, dest: out}}]").exits(2).shows("Could not read the archive");
    assert_eq!(shell(&project, "ls out"), "");
}

#[test]
fn an_archive_is_downloaded_through_a_redirect() {
    let project = Project::new().file("app/version", "1\n");
    shell(&project, "mkdir out; tar c app | zstd >app.tar.zst");
    let archive = fs::read(project.path("app.tar.zst")).unwrap();
    let store = Server::start(move |_| Response::new(200, archive.clone()));
    let front = Server::start(move |_| Response::new(302, "").header("Location", &format!("{}/blob", store.url())));
    let task = format!("unarchive: {{src: '{}/latest', dest: out, remote_src: true}}", front.url());
    play(&project, &format!(" [{{{task}, check_mode: true}}, {{{task}}}, {{{task}}}]"))
        .recaps("localhost", "changed=2");
    assert_eq!(project.read("out/app/version"), "1\n");
}

#[test]
fn files_travel_both_ways_over_ssh_with_their_owners() {
    let fleet = Fleet::up(1);
    let project = Project::new().file("hosts", fleet.inventory()).file("site/sub/page", "page\n").file(
        "site.yml",
        r#"
- hosts: fleet
  gather_facts: false
  tasks:
    - file: {path: /srv/unpacked, state: directory, owner: daemon, group: "1", mode: "2750"}
    - copy: {src: site, dest: /srv/copied, owner: daemon, mode: "u=rwxs,go="}
    - unarchive: {src: site.tgz, dest: /srv/unpacked}
    - synchronize: {src: site/, dest: /srv/pushed, delete: true}
    - synchronize: {src: /srv/pushed/, dest: /srv/twin}
      delegate_to: "{{ inventory_hostname }}"
    - synchronize: {src: /srv/twin, dest: pulled, mode: pull}
    - archive: {path: /srv/twin, dest: /srv/twin.zip, format: zip}
    - fetch: {src: /srv/../../srv/twin.zip, dest: fetched}
    - file: {path: /srv/twin.zip, modification_time: "202407011200.00"}
"#,
    );
    shell(&project, "tar czf site.tgz --owner=daemon:4321 --group=nosuchgroup:4321 site");
    fleet.shell(1, "ln -sf /usr/share/zoneinfo/Europe/Paris /etc/localtime");
    project.playbox("run -i hosts site.yml").succeeds().recaps("node1", "changed=9");
    project.playbox("run -i hosts site.yml --diff").succeeds().recaps("node1", "changed=0");
    let described = fleet.shell(1, "cd /srv; stat -c '%U %g %a' unpacked copied/site/sub/page unpacked/site/sub/page");
    assert_eq!(described.trim(), "daemon 1 2750\ndaemon 0 4700\ndaemon 4321 644");
    assert_eq!(fleet.shell(1, "date -r /srv/twin.zip +%F.%T").trim(), "2024-07-01.12:00:00");
    assert_eq!(project.read("pulled/twin/sub/page"), "page\n");
    assert_eq!(shell(&project, "unzip -p fetched/node1/srv/twin.zip twin/sub/page"), "page\n");
}

#[test]
fn a_fetched_file_is_no_more_open_than_its_source() {
    let fleet = Fleet::up(1);
    fleet.shell(1, "cd /srv; for mode in 400 640 666 755; do echo $mode >$mode; chmod $mode $mode; done");
    let project = Project::new().file("hosts", fleet.inventory()).file(
        "site.yml",
        r#"
- hosts: fleet
  gather_facts: false
  tasks:
    - fetch: {src: "/srv/{{ item }}", dest: fetched/, flat: true}
      loop: [400, 640, 666, 755]
"#,
    );
    project.playbox("run -i hosts site.yml").succeeds().recaps("node1", "changed=1");
    assert_eq!(shell(&project, "stat -c %a fetched/*"), "600\n640\n644\n755\n");
}
