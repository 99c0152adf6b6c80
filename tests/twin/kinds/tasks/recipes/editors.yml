# Modules that edit a text file.
.states: &states [file, file, file, file, file, file, file, file, missing, missing, folder, link, dangling, binary, crlf, foreign, empty,
                  unended, unended, hard-link, attributed, read-only]
.targets: &targets {<here>/target: 20, <here>/new/target: 1}
.texts: &texts
  - "one\ntwo\nthree\n"
  - "# key = 1\nkey = 2\n\n  key = 3  \nother = ü\nkey = 2\n"
  - "one\n# BEGIN ANSIBLE MANAGED BLOCK\nold\n# END ANSIBLE MANAGED BLOCK\ntwo\n"
  - "\n\none\n\n"
  - "# END ANSIBLE MANAGED BLOCK\nkey = 1\n# BEGIN ANSIBLE MANAGED BLOCK\ntwo\n"
.editing: &editing
  path: *targets
  validate: {test -e %s: 8, grep -q one %s: 2, false %s: 1, "true": 1}
  encoding: [utf-8, latin-1]
  regexp: ['^key', '^#? ?key = (\d)', 't(w|h)(?P<rest>.*)', one$, ^$, nothing, '(?i)ONE', '\s+$', ., 'e\n', ü, '(']
  insertafter: [EOF, BOF, ^one, key, nothing, ^t, $]
  insertbefore: [BOF, EOF, ^one, key, nothing, ^t]
.editor: &editor {unprivileged: true, states: *states, texts: *texts, exact: [path]}

lineinfile:
  <<: *editor
  weight: 12
  never: [backrefs, state]
  start: [path line, path line regexp, path line regexp backrefs=true, path line insertafter, path line insertbefore,
          path line regexp insertafter, path line regexp insertbefore firstmatch, path line search_string, path line create=true,
          path state=absent regexp, path state=absent line, path state=absent search_string]
  values:
    <<: *editing
    line: [two, one, key = 2, key = 9, 'key = \1', '\g<rest>!', "a\nb", "two\n", "  spaced ", ü, 'back\slash']
    search_string: [key, "= 2", t, nothing, .]

blockinfile:
  <<: *editor
  weight: 7
  start: [path block, path block insertafter, path block insertbefore, path block create=true, path state=absent, path block marker,
          path block prepend_newline=true append_newline=true]
  values:
    <<: *editing
    block: [old, "a\nb\n", "a\n\n", "\na", ü, "a\r\nb", '\1']
    marker: ["# {mark} ANSIBLE MANAGED BLOCK", "<!-- {mark} -->", "{mark}", "# fixed", "{mark} {mark}"]
    marker_begin: [one, START]
    marker_end: [two, STOP]

replace:
  <<: *editor
  weight: 6
  start: [path regexp replace, path regexp replace, path regexp, path regexp replace after, path regexp replace before,
          path regexp replace after before]
  values:
    <<: *editing
    replace: [x, '\1', '<\g<0>>', "a\nb", '\n', ü, '\\', '\g<rest>', '\q']
    after: [one, ^one, "key = 2\n", nothing, BEGIN.*BLOCK]
    before: [three, two$, other, nothing, "# END"]

ini_file:
  <<: *editor
  weight: 8
  texts:
    - "[main]\nkey = 1\nother = 2\n\n[extra]\nkey = 3\n"
    - "top = 1\n[main]\n; key = 0\n#key=5\nkey=1\nkey = 2\nflag\n"
    - "# note\n[ main ]\n  key   =   1  \n\n\n[main]\nkey = 4\n[extra]\n"
    - "[extra] ; why\nkey = ü\n[main]\nkeys = 1\n\n# end\n"
  start: [path section option value, path section option value, path section option values, path option value,
          path section option value exclusive=false, path section option state=absent, path section state=absent,
          path section option value state=absent exclusive=false, path section option allow_no_value=true, path section]
  values:
    path: *targets
    section: [main, main, main, extra, new, " main ", a.b]
    option: [key, key, key, other, flag, top, new, a b, "k[0]"]
    value: ["1", "2", "9", ü, a = b, " 1", "a\nb"]
    values: [["1", "2"], ["2", "9"], ["9"], ["1", "1"]]
    section_has_values: [[{option: key, value: "1"}], [{option: key, values: ["1", "2"]}], [{option: key, value: "4"}], [{option: flag}]]

sysctl:
  <<: *editor
  weight: 3
  unprivileged: false
  exact: [sysctl_file, reload]
  never: [sysctl_set]
  texts: ["twin.a = 1\ntwin.b = 2 3\n", "# note\n\ntwin.a = 0\n; other\n"]
  start: [sysctl_file name value reload=false, sysctl_file name value reload=false, sysctl_file name state=absent reload=false]
  values: {sysctl_file: *targets, name: [twin.a, twin.b, twin.c, twin/a], value: ["1", 0, 2 3, "2\t3", " 1 ", "on", true, a=b]}

pam_limits:
  <<: *editor
  weight: 2
  unprivileged: false
  exact: [dest]
  texts: ["# note\n*\tsoft\tnofile\t1024\n\nother hard nofile 4096 # why\n", "*  -  nofile  unlimited\n@adm soft nice -5\n"]
  start: [dest domain limit_type limit_item value]
  values:
    dest: *targets
    domain: ["*", "*", other, "@adm"]
    limit_item: [nofile, nofile, nofile, nice, core, priority]
    value: ["1024", 2048, "10", unlimited, "-1", "-5", infinity, x]
    comment: [why, "# so", two words]

pamd:
  <<: *editor
  weight: 3
  unprivileged: false
  exact: [path, name]
  texts:
    - "# note\nauth       required pam_unix.so nullok try=1\nauth       [success=1 default=ignore] pam_deny.so\n@include common\nsession    optional pam_motd.so\n"
  start:
    - path name type control module_path new_control
    - path name type control module_path module_arguments
    - path name type control module_path state=absent
    - path name type control module_path state=args_present module_arguments
    - path name type control module_path state=args_absent module_arguments
    - path name type control module_path state=before new_type new_control new_module_path
    - path name type control module_path state=after new_type new_control new_module_path
  values:
    path: [<here>]
    name: [target]
    type: [auth, auth, auth, auth, session]
    control: [required, required, required, required, "[success=1 default=ignore]"]
    module_path: [pam_unix.so, pam_unix.so, pam_unix.so, pam_unix.so, pam_deny.so]
    new_control: [sufficient, required, "[default=die]", wrong]
    new_module_path: [pam_env.so, pam_unix.so]
    module_arguments: [[nullok], [try=2], [try=1, audit], nullok audit, "[a b]=c"]

mount:
  <<: *editor
  weight: 4
  unprivileged: false
  exact: [path, fstab, src, fstype]
  # It would mask the options of every later task.
  never: [opts_no_log]
  texts:
    - "# note\ntmpfs <here>/point tmpfs defaults 0 0\n/dev/x /elsewhere ext4 ro 0 2\n"
    - "tmpfs\t<here>/point\ttmpfs\tsize=1m,noauto\t0\t0\n\nnone <here>/a\\040b tmpfs defaults 0 0\n"
  start: [path fstab src fstype state=present, path fstab src fstype state=present opts, path fstab state=absent,
          path fstab state=absent_from_fstab, path fstab state=unmounted, path fstab src fstype state=mounted,
          path src fstype state=ephemeral]
  values:
    path: [<here>/point, <here>/point, <here>/point/, <here>/a b, <here>/new/point]
    fstab: *targets
    src: [tmpfs, none]
    fstype: [tmpfs]
    opts: [defaults, size=1m, "ro,noexec", "size=1m,noauto"]
    dump: ["1", 0]
    passno: ["2", 0]

cron:
  <<: *editor
  weight: 5
  unprivileged: false
  exact: [cron_file, user]
  texts:
    - "PATH=/bin\n#Ansible: job\n* * * * * root true\n# note\n#Ansible: other\n@daily root echo\n"
    - "MAILTO=\"a\"\nPATH = /bin\n\n#Ansible: job\n#5 * * * * root true\n"
  priors:
    user: echo '<name>:x:<id>:4000::/:/bin/sh' >>/etc/passwd
    crontab: echo '<name>:x:<id>:4000::/:/bin/sh' >>/etc/passwd; printf 'A=1\n#Ansible:\040job\n* * * * * true\n' | crontab -u <name> -
  start: [name job cron_file user=root, name job cron_file user=root minute hour, name job cron_file user=root special_time,
          name cron_file state=absent, name=PATH job env=true cron_file user=root, name=NEW job env=true cron_file user=root insertafter,
          name=PATH env=true state=absent cron_file, name job user=<name>, name state=absent user=<name>, name=A job env=true user=<name>]
  values:
    name: [job, job, other, new one, ü]
    job: ["true", "true", echo a > /dev/null, 'date +\%s', /bin, "true\n"]
    cron_file: *targets
    minute: [5, "*/5", "0,30"]
    hour: [0, 1-5]
    day: [1]
    month: [jan]
    weekday: [0, mon]
    insertafter: [PATH, MAILTO, NONE]
    insertbefore: [PATH, NONE]

known_hosts:
  <<: *editor
  weight: 2
  texts:
    - "alpha ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB\n# note\nbeta,gamma ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgIC why\n"
  never: [hash_host]
  start: [path name=alpha key, path name=alpha key, path name key, path name state=absent, path name=alpha key state=absent]
  values:
    path: *targets
    name: [alpha, beta, ALPHA, delta]
    key:
      - alpha ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB
      - "alpha ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgIC new\n"
      - alpha,beta ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgIC
      - "@cert-authority alpha ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB"

authorized_key:
  <<: *editor
  weight: 3
  unprivileged: false
  exact: [path, user]
  texts:
    - "ssh-ed25519 AAAAone first\nno-pty,from=\"a,b\" ssh-rsa AAAAtwo second key\n"
    - "# note\nssh-ed25519 AAAAone first\n"
  priors:
    user: echo '<name>:x:<id>:4000::<here>:/bin/sh' >>/etc/passwd
    keys: echo '<name>:x:<id>:4000::<here>:/bin/sh' >>/etc/passwd; mkdir .ssh; echo 'ssh-ed25519 AAAAone first' >.ssh/authorized_keys
  start: [user key, user key, user key path manage_dir=false, user key state=absent, user key path state=absent manage_dir=false]
  values:
    user: [<name>]
    path: *targets
    key: [ssh-ed25519 AAAAone first, ssh-ed25519 AAAAone, ssh-rsa AAAAtwo second key, ssh-rsa AAAAnew ü,
          "ssh-rsa AAAAnew a\n\n# c\nssh-ed25519 AAAAone b\n", 'command="a b",no-pty ssh-rsa AAAAtwo', not a key]
    key_options: [no-pty, 'from="a,b",no-pty', 'environment="A=1",environment="B=2"']
    comment: [first, new words]

patch:
  <<: *editor
  exact: [src, dest, basedir, remote_src]
  texts: ["one\ntwo\nthree\n", "one\n2\nthree\n", "zero\none\ntwo \nthree\n"]
  priors:
    patch: printf -- '--- a/target\n+++ b/target\n@@ -1,3 +1,3 @@\n one\n-two\n+2\n three\n' >change.patch
  never: [dest, basedir, strip]
  start: [src dest remote_src=true, src basedir strip=1 remote_src=true]
  values: {src: [<here>/change.patch], dest: *targets, basedir: [<here>]}
