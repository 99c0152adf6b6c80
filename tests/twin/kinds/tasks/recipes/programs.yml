# Modules that run programs, or ask a server on loopback.
.states: &states [missing, file, folder, link, dangling]
.execution: &execution
  chdir: [<here>, <here>/tree, <here>/target]
  creates: [<here>/target, <here>/tar*, <here>/nothing]
  removes: [<here>/target, "<here>/t?rget", <here>/nothing]
  stdin: [abc, "a\nb\n", ü]

command:
  weight: 4
  unprivileged: true
  states: *states
  exact: [cmd, argv]
  start: [cmd, cmd, argv, cmd=cat stdin, cmd=pwd chdir]
  values:
    <<: *execution
    cmd: [echo a  b, "echo 'a  b' \"c\\\"d\"", echo $HOME ~ $NONE, "printf 'a\\r\\n\\n'", "false", no-such-program, cat <here>/target,
          touch <here>/made, "echo a | b > c", "echo 'open", "printf '%s,' '' a\\ b #c", sh -c 'kill -9 $$', <here>/source, " "]
    argv: [[echo, a b, ""], [echo, 1, true, 1.5], [echo, $HOME, "~"], [ls, <here>/target], [sh, -c, "echo e >&2; exit 3"]]
    executable: [/bin/bash]

shell:
  weight: 3
  unprivileged: true
  states: *states
  exact: [cmd]
  never: [argv]
  start: [cmd, cmd, cmd=cat stdin, cmd=pwd chdir]
  values:
    <<: *execution
    cmd: [echo $0, "echo a\necho b >&2\n", exit 7, echo a > <here>/target, "printf 'a\\n\\n \\n'", umask, "echo {{ word }}",
          "cat <<E\n a\nE", "printf 'a\\vb\\fc\\rd'", "echo 'a  b' # it's"]
    executable: [/bin/bash, /bin/sh, /no/shell]

script:
  states: *states
  exact: [cmd, creates, removes, executable]
  # Mitogen crashes on it.
  never: [chdir]
  start: [cmd]
  values:
    <<: *execution
    cmd: [script.sh, script.sh a 'b c', script.sh <here>/made, nothing.sh]
    executable: [/bin/sh, /bin/bash]

ping:
  weight: 0.3
  start: [data]
  values: {data: [pong, ü, crash]}

getent:
  weight: 0.7
  start: [database key]
  exact: [key]
  values: {database: [passwd, group, shadow, services, nothing], key: [root, other, "0", ssh, nothing], split: [":", x], service: [files]}

wait_for:
  states: [missing, file, file, folder, dangling, binary]
  exact: [host, port, timeout, path, delay, sleep, connect_timeout]
  start: [path timeout=1, path timeout=1 search_regex, port timeout=1]
  values:
    path: [<here>/target]
    port: [<port>]
    search_regex: [one, "t(w)(?P<o>o)", ^two$, "("]
    state: [started, present, absent, stopped]
    msg: [too late]

setup:
  weight: 0.3
  states: [missing, empty-folder]
  priors:
    facts: mkdir facts; echo '{"a":[1]}' >facts/j.fact; printf '[s]\nK=v\n' >facts/i.fact; echo '?' >facts/bad.fact
  exact: [filter, gather_subset]
  start: [gather_subset filter, gather_subset filter=ansible_local fact_path]
  values:
    gather_subset: ["!all", ["!all", "!min", local], ["!all", "!min", distribution, user], [min], [nothing]]
    filter: [ansible_distribution*, [user_id, ansible_os_family], "*_mgr", nothing]
    fact_path: [<here>/facts, <here>/target]

.client: &client
  headers: [{X-One: "1"}, {X-One: 1, Content-Type: text/x}, {User-Agent: mine}, {Accept: a/b, Cookie: c=1}]
  url_username: [user, wrong]
  url_password: [sesame]
  http_agent: [agent/1]
  unredirected_headers: [[X-One]]

get_url:
  weight: 5
  unprivileged: true
  states: [missing, missing, missing, file, file, folder, link, dangling, foreign, hard-link, attributed]
  exact: [url, dest, checksum]
  never: [use_gssapi]
  start: [url dest, url dest force=true, url dest mode, url=<url>/text dest checksum, url=<url>/login dest url_username url_password]
  values:
    <<: *client
    url: [<url>/text, <url>/text, <url>/redirect/302, <url>/named, <url>/status/404, <url>/gzip, <url>/, "<url>/a%20b?c=d", <url>/echo,
          <url>/cached, "file://<here>/source"]
    dest: [<here>/target, <here>/target, <here>/target, <here>/target/, <here>/new/target]
    checksum: ["sha1:c708d7ef841f7e1748436b8ef5670d0b2de1a227", "sha1:C708D7EF841F7E1748436B8EF5670D0B2DE1A227", "sha1:<url>/sums",
               "md5:00000000000000000000000000000000", "sha1", "nothing:00"]
    timeout: [5]
    tmp_dest: [<here>, <here>/nothing]

uri:
  weight: 6
  states: [missing, missing, file, folder, link]
  exact: [url, timeout]
  never: [use_gssapi]
  start: [url, url return_content=true, url dest, url=<url>/echo method body, url=<url>/echo method body body_format,
          url=<url>/echo method=POST src=source, url=<url>/echo method=PUT src remote_src=true, url=<url>/login url_username url_password,
          url method follow_redirects]
  values:
    <<: *client
    url: [<url>/text, <url>/json, <url>/echo, <url>/redirect/302, <url>/redirect/307, <url>/redirect/301, <url>/status/404,
          <url>/status/204, <url>/gzip, <url>/cookies, <url>/latin, <url>/named, <url>/cached]
    method: [GET, POST, POST, PUT, DELETE, HEAD, patch]
    body: [text, '{"a": 1}', {a: 1, b: [x, y z]}, [[a, 1], [a, 2]], ü]
    body_format: [raw, json, json, form-urlencoded]
    src: [<here>/source, <here>/nothing]
    status_code: [[200, 404], 204, "200,302", [307, "301"]]
    dest: [<here>/target, <here>/new/target]
    creates: [<here>/target]
    removes: [<here>/target]
    timeout: [5]

git:
  weight: 1.5
  states: [missing, missing, missing, empty-folder]
  exact: [repo, dest, reference, separate_git_dir, archive]
  # Under Mitogen, a `umask` stays for every later task.
  never: [verify_commit, umask]
  priors:
    nothing: ""
    clone: git clone -q /srv/shared/origin target
    behind: git clone -q /srv/shared/origin target; git -C target reset -q --hard v1
    modified: git clone -q /srv/shared/origin target; echo edit >>target/a
    detached: git clone -q /srv/shared/origin target; git -C target checkout -q v1
  start: [repo dest, repo dest version, repo dest version]
  values:
    repo: [/srv/shared/origin, /srv/shared/origin, "file:///srv/shared/origin"]
    dest: [<here>/target]
    version: [main, side, v1, v2, HEAD, nothing]
    remote: [origin, upstream]
    refspec: ["+refs/heads/*:refs/remotes/all/*"]
    depth: [1]
    archive: [<here>/out.tar, <here>/out.zip]
    archive_prefix: [p/]

subversion:
  weight: 0.4
  states: [missing, missing, empty-folder]
  exact: [repo, dest]
  priors: {nothing: "", behind: "svn checkout -q -r1 file:///srv/shared/svn target"}
  start: [repo dest, repo dest revision]
  values: {repo: ["file:///srv/shared/svn"], dest: [<here>/target], revision: ["1", HEAD, 2, "9"]}

expect:
  weight: 0.4
  states: *states
  exact: [command, timeout]
  start: [command responses timeout]
  values:
    <<: *execution
    command: ["sh -c 'printf Name:; read a; echo got $a'", "sh -c 'for n in 1 2; do printf Name:; read a; echo $a; done; exit 3'", echo a]
    responses: [{"Name:": ü}, {"(?i)name": [a, b]}, {Name: [a]}, {Name: 1}]
    timeout: [5]
