//! Agents that are kept between tasks: what a later task sees, and what an idle one stands in the way of.

use playbox_tests::{Fleet, Project, Run, playbox};

const DEPLOY: &str = "{ansible_user: deploy, ansible_become_password: deploy}";

fn playbook(tasks: &str) -> String {
    format!("- hosts: all\n  gather_facts: false\n  tasks:{}", tasks.replace("DEPLOY", DEPLOY))
}

fn run(fleet: &Fleet, tasks: &str) -> Run {
    let project = Project::new().file("hosts", fleet.inventory()).file("site.yml", playbook(tasks));
    project.playbox("run -i hosts site.yml --prefetch always").succeeds()
}

/// Each `test` follows a task of the same agent, so a stale one would be there to answer.
const SESSIONS: &str = r#"
    - user: {name: app}
    - &app {shell: "true", become: true, become_user: app}
    - pam_limits: {domain: app, limit_type: "-", limit_item: nofile, value: "400"}
    - {<<: *app, shell: "test $(ulimit -n) = 400"}
    - lineinfile: {path: /etc/group, regexp: "^staff:", line: "staff:x:50:app"}
    - {<<: *app, shell: "id -nG | grep -w staff"}
    - {<<: *app, become_method: su}
    - lineinfile: {path: /etc/environment, line: SHOP=open, create: true}
    - {<<: *app, shell: "test $SHOP = open", become_method: su}
    - copy: {content: "Defaults env_file=/etc/environment\n", dest: /etc/sudoers.d/variables}
    - {<<: *app, shell: "test $SHOP = open"}
    - lineinfile: {path: /etc/environment, regexp: ^SHOP, line: SHOP=shut}
    - {command: "test $SHOP = shut", become: true, become_user: app}
    - replace: {path: /etc/passwd, regexp: ":/home/app:", replace: ":/var/tmp:"}
    - {copy: {content: moved, dest: ~/note}, become: true, become_user: app}
    - command: grep moved /var/tmp/note
"#;

const PROFILES: &str = r#"
    - user: {name: builder, shell: /bin/bash}
    - become: true
      become_user: builder
      become_flags: -i
      block:
        - lineinfile: {path: ~/.bash_profile, line: 'export TOOL=$(cat ~/version)', create: true}
        - copy: {content: "1", dest: ~/version}
        - command: test $TOOL = 1
        - shell: echo 2 >~/version
        - command: test $TOOL = 2
"#;

#[test]
fn become_sees_new_limits_groups_variables_homes_and_profiles() {
    let tasks = format!("{SESSIONS}{PROFILES}");
    run(&Fleet::up(1), &tasks);
    let here = Fleet::up(1);
    let quoted = shlex::try_quote(&playbook(&tasks)).unwrap().into_owned();
    let run = format!("{} run -i here, -c local site.yml", playbox().display());
    here.shell(1, &format!("cd /srv && printf %s {quoted} >site.yml && {run}"));
}

#[test]
fn an_agent_is_kept_until_something_that_it_was_made_from_changes_whoever_changes_it() {
    run(
        &Fleet::up(1),
        r#"
    - &agent {shell: echo $PPID $(ulimit -n), become: true, vars: DEPLOY, register: first}
    - user: {name: unrelated}
    - {copy: {content: text, dest: /etc/unrelated}, become: true, vars: DEPLOY}
    - {<<: *agent, register: second, failed_when: second.stdout != first.stdout}
    - copy: {content: "root - nofile 500\n", dest: /etc/security/limits.d/root.conf}
    - {<<: *agent, register: third, failed_when: "third.stdout.split()[1] != '500'"}
    - shell: sed -i s/500/600/ /etc/security/limits.d/root.conf
    - {shell: ulimit -n >>/srv/once, become: true, vars: DEPLOY}
    - shell: test "$(cat /srv/once)" = 600
    - file: {path: /etc/sudoers.d/deploy, state: absent}
    - {<<: *agent, register: refused, ignore_errors: true}
    - assert: {that: refused is failed}
"#,
    );
}

#[test]
fn a_login_sees_its_new_profile_and_new_groups_only_where_ansible_would_log_in_again() {
    let fleet = Fleet::up(1);
    fleet.shell(1, "usermod -s /bin/bash deploy; echo '. ~/.more' >/home/deploy/.bashrc; touch /home/deploy/.more");
    run(
        &fleet,
        r#"
    - {ping: , vars: DEPLOY}
    - copy: {content: export TOOL=1, dest: /home/deploy/.more}
    - {command: test $TOOL = 1, vars: DEPLOY}
    - {ping: , vars: &unshared {ansible_user: deploy, ansible_ssh_args: -C}}
    - lineinfile: {path: /etc/group, regexp: "^staff:", line: "staff:x:50:deploy"}
    - {shell: "! id -nG | grep -w staff", vars: DEPLOY}
    - {shell: "id -nG | grep -w staff", vars: *unshared}
    - file: {path: /etc/ssh/fleet_authorized_keys, state: absent}
    - copy: {content: export TOOL=2, dest: /home/deploy/.more}
    - {name: The login that there is has to do, ping: , vars: DEPLOY}
"#,
    )
    .shows("keep the environment of their old login");
}

#[test]
fn a_login_sees_whatever_its_profile_looks_at_and_is_kept_while_that_comes_out_the_same() {
    let fleet = Fleet::up(1);
    let profile = [
        "export VERSION=$(cat /srv/version) NOW=$(date +%N)",
        "folder=/srv; . $folder/more",
        "[ -d /srv/tools ] && PATH=/srv/tools:$PATH",
        "echo Welcome",
    ];
    let profile = shlex::try_quote(&profile.join("\n")).unwrap().into_owned();
    fleet.shell(1, &format!("usermod -s /bin/bash deploy; echo {profile} >/home/deploy/.bashrc"));
    fleet.shell(1, "echo 1 >/srv/version; echo 'umask 077' >/srv/more");
    run(
        &fleet,
        r#"
    - &login {shell: echo $SSH_CLIENT, vars: DEPLOY, register: first}
    - copy: {content: text, dest: /srv/unrelated}
    - {<<: *login, register: second, failed_when: second.stdout != first.stdout}
    - copy: {content: "2", dest: /srv/version}
    - {command: test $VERSION = 2, vars: DEPLOY}
    - copy: {content: "", dest: /srv/more}
    - {shell: test $(umask) != 0077, vars: DEPLOY}
    - file: {path: /srv/tools, state: directory}
    - {shell: "echo $PATH | grep ^/srv/tools:", vars: DEPLOY}
    - file: {path: /srv/tools, state: absent}
    - {shell: "! echo $PATH | grep /srv/tools", vars: DEPLOY}
    - shell: echo 3 >/srv/version; touch /srv/3
    - {stat: {path: /srv/$VERSION}, vars: DEPLOY, register: file, failed_when: not file.stat.exists}
    - copy: {content: "Defaults env_keep += VERSION\n", dest: /etc/sudoers.d/kept}
    - &kept {shell: test $VERSION = 3; echo 4 >/srv/version, become: true, vars: DEPLOY}
    - {<<: *kept, shell: test $VERSION = 4}
"#,
    );
}

#[test]
fn become_sees_the_files_that_sudoers_and_pam_name() {
    for user in ["root", "daemon"] {
        let tasks = r#"
    - shell: |
        cd /srv; echo A=1 >a; echo B=1 >b; touch rules
        echo 'session required pam_env.so envfile=/srv/a' >/etc/pam.d/more
        echo '@include more' >>/etc/pam.d/sudo
        printf 'Defaults env_file = "/srv/b"\n@include /srv/rules\n' >/etc/sudoers.d/more
    - &seen {shell: test $A$B = 11, become: true, become_user: USER, vars: DEPLOY}
    - copy: {content: "A=2\n", dest: /srv/a}
    - {<<: *seen, shell: test $A$B = 21}
    - copy: {content: "B=2\n", dest: /srv/b}
    - {<<: *seen, shell: test $A$B = 22}
    - copy: {content: "Defaults umask=0077\n", dest: /srv/rules}
    - {<<: *seen, shell: test $(umask) = 0077}
"#;
        run(&Fleet::up(1), &tasks.replace("USER", user));
    }
}

#[test]
fn root_sees_its_shells_profile_a_new_wrapper_a_new_host_name_and_a_new_password() {
    run(
        &Fleet::up(1),
        r##"
    - shell: usermod -p "$(grep ^deploy /etc/shadow | cut -d":" -f2)" root; echo export S=1 >/root/.bashrc
    - &su {shell: test $S = 1 && echo export S=2 >/root/.bashrc, become: true, become_method: su, vars: DEPLOY}
    - {<<: *su, shell: test $S = 2}
    - copy: {content: "#!/bin/sh\nexec sudo \"$@\"\n", dest: /srv/wrapper, mode: "755"}
    - &wrapped {command: sed -i "s/exec/exec nice -n 19/" /srv/wrapper, become: true, become_exe: /srv/wrapper, vars: DEPLOY}
    - {<<: *wrapped, command: sh -c 'test $(nice) = 19'}
    - copy: {content: "Defaults@renamed umask=0077\nDefaults timestamp_timeout=0\n", dest: /etc/sudoers.d/name}
    - &root {shell: echo 127.0.0.1 renamed >>/etc/hosts; hostname renamed, become: true, vars: DEPLOY}
    - {<<: *root, shell: test $(umask) = 0077 && echo deploy:other | chpasswd}
    - {<<: *root, register: refused, ignore_errors: true}
    - assert: {that: "'Incorrect sudo password' in refused.msg"}
"##,
    );
}

#[test]
fn a_profile_that_now_fails_fails_the_next_task() {
    let fleet = Fleet::up(1);
    fleet.shell(1, "usermod -s /bin/bash deploy");
    run(
        &fleet,
        r#"
    - {shell: echo exit 1 >~/.bashrc, vars: DEPLOY}
    - {ping: , vars: DEPLOY, register: broken, ignore_unreachable: true}
    - assert: {that: "'shell ended with status 1' in broken.msg"}
"#,
    );
}

#[test]
fn an_idle_agent_holds_no_account() {
    let fleet = Fleet::up(1);
    fleet.shell(1, "printf '#!/bin/sh\\nexec usermod \"$@\"\\n' >/srv/change; chmod +x /srv/change");
    run(
        &fleet,
        r#"
    - user: {name: mover, password: "*"}
    - &mover {command: "true", become: true, become_user: mover, vars: DEPLOY}
    - user: {name: mover, home: /srv/mover, move_home: true}
    - *mover
    - command: /srv/change -u 5001 mover
    - {<<: *mover, vars: {}}
    - {shell: /srv/change -u 5002 mover, become: true, vars: DEPLOY}
    - {ping: , vars: {ansible_user: mover, ansible_ssh_args: -C}}
    - {command: /srv/change -u 5003 mover, register: changed, until: changed.rc == 0, retries: 100, delay: 0.1}
"#,
    );
    // Nor does it for whoever else wants the account, while the run waits.
    let tasks = "
    - {file: {path: /tmp/idle, state: touch}, become: true, become_user: mover}
    - wait_for: {path: /srv/done, timeout: 120}";
    std::thread::scope(|scope| {
        scope.spawn(|| run(&fleet, tasks));
        let change = "for try in $(seq 600); do [ -e /tmp/idle ] && usermod -u 5004 mover && break; sleep 0.1; done";
        assert_eq!(fleet.shell(1, &format!("{change}; touch /srv/done; id -u mover")), "5004\n");
    });
}

#[test]
fn an_agent_holds_no_mount() {
    let fleet = Fleet::up(1);
    fleet.shell(1, "mount -t tmpfs -o uid=4242 tmpfs /home/deploy; mount -t tmpfs tmpfs /var/tmp");
    run(
        &fleet,
        r#"
    - {shell: test "$(pwd) $PWD" = "/home/deploy /home/deploy", become: true, vars: DEPLOY}
    - {command: umount /var/tmp, become: true, vars: DEPLOY}
    - command: umount /home/deploy
    - {shell: test "$(pwd)" = /home/deploy, become: true, vars: DEPLOY}
"#,
    );
}

#[test]
fn tasks_that_share_agents_which_are_replaced_under_them_each_run_once_and_see_their_own_change() {
    let fleet = Fleet::up(1);
    fleet.shell(
        1,
        "chmod 777 /srv; mkdir /srv/marks; echo 'export MARKS=\"$(echo /srv/marks/*)\"' >/etc/profile.d/marks.sh",
    );
    let playbook = r#"
- hosts: crowd
  gather_facts: false
  strategy: free
  tasks:
    - delegate_to: node1
      block:
        - command: touch /srv/marks/{{ inventory_hostname }}. /etc/security/limits.d/{{ inventory_hostname }}.conf
        - &deploy {shell: "echo {{ inventory_hostname }} >>/srv/runs", become: true, become_user: deploy}
        - command: touch /etc/environment
        - *deploy
        - {command: 'expr "$MARKS" : .*/{{ inventory_hostname }}[.]', become: true, become_flags: -i}
        - {script: count, become: true, become_user: deploy, become_flags: -i, args: {creates: /srv/none}}
"#;
    let project = Project::new().file("hosts", format!("{}[crowd]\nh[1:12]\n", fleet.inventory()));
    project
        .file("site.yml", playbook)
        .file("count", "echo script >>/srv/runs")
        .playbox("run -i hosts site.yml")
        .succeeds();
    assert_eq!(
        fleet.shell(1, "sort /srv/runs | uniq -c | awk '{ print $1 }' | sort -n | uniq -c | xargs"),
        "12 2 1 12\n"
    );
}
