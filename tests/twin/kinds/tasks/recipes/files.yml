# Modules that make, copy and describe files.
.states: &states [missing, missing, missing, file, file, file, folder, empty-folder, link, folder-link, dangling, binary, crlf,
                  foreign, empty, hard-link, attributed, read-only, setgid-parent]
.targets: &targets {<here>/target: 24, <here>/target/: 2, <here>/target/inner: 1, <here>/new/deep/target: 1, <here>/new/: 1, <here>/ä b: 1}
.validate: &validate {test -e %s: 8, grep -q one %s: 2, false %s: 1, "true": 1}
.placement: &placement
  dest: *targets
  validate: *validate
  directory_mode: ["0700", "0750", "u=rwx,go="]

file:
  weight: 14
  unprivileged: true
  states: *states
  exact: [path]
  never: [src, state, recurse, modification_time_format, access_time_format]
  start: [path mode, path owner group, path state=file, path state=absent, path state=directory, path state=directory mode,
          path state=directory recurse=true mode, path state=directory recurse=true owner, path state=touch,
          path state=touch modification_time access_time, path state=link src, path state=link src force=true,
          path state=touch modification_time=2020-03-04 modification_time_format, path state, path state=directory owner group,
          path state=hard src, path state=hard src force=true, path state=link src follow=false owner]
  values:
    path: *targets
    src: [<here>/source, <here>/source, <here>/source, <here>/tree, <here>/pointer, <here>/nothing, <here>/real]
    modification_time: &times [now, preserve, preserve, "202003040506.07", "199912312359.59"]
    access_time: *times
    modification_time_format: &formats ["%Y-%m-%d", "%Y%m%d%H%M.%S"]
    access_time_format: *formats

tempfile:
  weight: 0.5
  unprivileged: true
  states: [folder, folder, folder-link, missing, file, setgid-parent]
  exact: [path, prefix]
  start: [path]
  values: {path: [<here>/target, <here>/target/, <here>], prefix: [ansible., my.ansible.], suffix: [.txt, " b", -x]}

copy:
  weight: 14
  unprivileged: true
  states: *states
  exact: [dest, src]
  never: [src, content, remote_src, checksum]
  start: [dest content checksum, dest content, dest content, dest content mode, dest src=source, dest src=source mode=preserve, dest src=tree, dest src=tree/,
          dest src=pointer, dest src=blob, dest src remote_src=true, dest src remote_src=true,
          dest src remote_src=true mode=preserve]
  values:
    <<: *placement
    src: [<here>/source, <here>/source, <here>/tree, <here>/tree/, <here>/pointer, <here>/nothing]
    content: ["one\ntwo\n", "one\ntwo\n", new, "ü\r\n", "", "{{ word }}\n", {b: 1, a: [x, null]}, [1, ü], 12]
    checksum: [0000000000000000000000000000000000000001a, c708d7ef841f7e1748436b8ef5670d0b2de1a227]

template:
  weight: 5
  unprivileged: true
  states: *states
  exact: [dest, src]
  never: [remote_src]
  start: [dest src, dest src mode, dest src mode=preserve]
  values:
    <<: *placement
    src: [plain.j2, blocks.j2, blocks.j2, brackets.j2]
    output_encoding: [utf-8, latin-1, utf-16, ascii]
    variable_start_string: ["[["]
    variable_end_string: ["]]"]
    block_start_string: ["[%"]
    block_end_string: ["%]"]
    comment_start_string: ["[#"]
    comment_end_string: ["#]"]

assemble:
  weight: 3
  unprivileged: true
  states: *states
  exact: [dest, src]
  never: [remote_src, checksum]
  start: [dest src, dest src delimiter, dest src=tree remote_src=false]
  values:
    <<: *placement
    src: [<here>/tree, <here>/tree, <here>/tree, <here>/tree/, <here>/source, <here>/nothing]
    delimiter: ["# --", "--\n", '\n', ü, '\t#']
    regexp: ['\.conf$', ^a, nothing, "("]

stat:
  weight: 3
  unprivileged: true
  states: *states
  exact: [path]
  start: [path]
  values: {path: *targets}

slurp:
  unprivileged: true
  states: *states
  exact: [src]
  start: [src]
  values: {src: *targets}

fetch:
  weight: 2
  states: *states
  exact: [src, dest]
  start: [src dest, src dest flat=true]
  values: {src: *targets, dest: [<here>/fetched, <here>/fetched/, <here>/a/b, <here>/source, <here>/tree]}

find:
  weight: 5
  unprivileged: true
  states: [folder, folder, folder-link, file, missing, dangling]
  exact: [paths]
  start: [paths, paths recurse=true, paths patterns, paths recurse=true file_type]
  values:
    paths: [<here>/tree, <here>/tree, <here>/tree/, <here>/target, [<here>/tree, <here>/target], "<here>/tree,<here>/tree/sub"]
    patterns: ["*.conf", ["a*", "*.txt"], "?.*", "[!a]*", '.*\.conf', "^s", "*"]
    excludes: ["*.conf", [sub], "b*", '.*\.txt']
    depth: [1, 2, 3]
    age: [1d, -1d, 2w, "100", 1y, -5m]
    age_stamp: [mtime, atime]
    size: ["1", "-5", 1k, -1m, 6b, 1x]
    mode: ["0644", "0755", "u=rw,g=r,o=r", "o+r", "0100", 420]
    contains: [alpha, ".*ta", "^b", 'a\nb', "$"]
    encoding: [utf-8, latin-1]

unarchive:
  weight: 5
  unprivileged: true
  states: [empty-folder, empty-folder, empty-folder, folder, folder, folder, folder-link, missing, file]
  exact: [src, dest]
  never: [remote_src, copy]
  start: [src dest remote_src=true, src dest remote_src=true, src dest remote_src=true mode, src=bundle.tar.gz dest, src=bundle.zip dest]
  values:
    src: [<here>/bundle.tar, <here>/bundle.tar.gz, <here>/bundle.tar.gz, <here>/bundle.tar.xz, <here>/bundle.tar.bz2,
          <here>/bundle.zip, <here>/bundle.zip, <here>/source, <url>/bundle.tar.gz]
    dest: [<here>/target, <here>/target, <here>/target/]
    creates: [<here>/target/a.conf, <here>/nothing]
    include: [[a.conf], [sub], [sub/c.conf, b.txt], ["*.conf"], [nothing]]
    exclude: [[a.conf], [sub], ["*.conf"], [sub/*], [nothing]]
    extra_opts: [[--strip-components=1], [--no-same-owner], [--transform, s/a/z/]]
    io_buffer_size: [16, 65536]

archive:
  weight: 4
  states: [missing, missing, missing, missing, file, dangling, empty-folder]
  exact: [path, dest]
  never: [attributes]
  start: [path dest, path dest format, path]
  values:
    path: [<here>/tree, <here>/tree/, <here>/source, <here>/tree/*.conf, [<here>/source, <here>/tree/sub],
           [<here>/source, <here>/nothing], <here>/nothing, <here>/pointer, <here>/tree/*]
    dest: [<here>/target]
    format: [bz2, gz, tar, xz, zip]
    exclude_path: [[<here>/tree/a.conf], [<here>/tree/sub], [<here>/tree/*.txt]]
    exclusion_patterns: [["*.conf"], ["*sub*"], [b.txt]]

deploy_helper:
  weight: 2
  states: [missing, empty-folder]
  exact: [path, releases_path, shared_path, current_path, release, unfinished_filename]
  priors:
    nothing: ""
    releases: mkdir -p target/releases/1 target/releases/2 target/shared; ln -s releases/1 target/current
    unfinished: mkdir -p target/releases/1 target/releases/2; touch target/releases/2/DEPLOY_UNFINISHED
  start: [path release, path release state, path release state=finalize]
  values:
    path: [<here>/target, <here>/target/]
    release: ["1", "2", "3"]
    releases_path: [versions, <here>/versions]
    shared_path: [common, <here>/common, ""]
    current_path: [live, <here>/live]
    unfinished_filename: [BUSY]
    keep_releases: [2, 5]
