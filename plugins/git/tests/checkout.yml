- name: git checks out a tag
  given: {origin/file: "one\n"}
  setup:
    - shell:
        chdir: "{{ scratch }}/origin"
        cmd: |
          set -e
          export GIT_CONFIG_GLOBAL=/dev/null
          commit() { git -c user.name=Nobody -c user.email=nobody@example.org commit -m "$1" file; }
          git init; git add file; commit one; git tag v1
          echo two >file; commit two
  task:
    git: {repo: "{{ scratch }}/origin", dest: "{{ scratch }}/shop", version: v1}
  files: {shop/file: "one\n"}
  assert: [check.after == result.after == again.before]

- name: git takes no version for an option
  task:
    git: {repo: "{{ scratch }}/origin", dest: "{{ scratch }}/shop", version: --help}
  fails: cannot begin with

- name: git with single_branch fetches every tag when it updates
  given: {origin/file: "one\n"}
  setup:
    - shell:
        chdir: "{{ scratch }}/origin"
        cmd: |
          set -e
          export GIT_CONFIG_GLOBAL=/dev/null
          commit() { git -c user.name=Nobody -c user.email=nobody@example.org commit -m "$1" file; }
          git init -b main; git add file; commit one; git branch side
          echo two >file; commit two; git tag v2
  task:
    git: {repo: "file://{{ scratch }}/origin", dest: "{{ scratch }}/shop", version: side, single_branch: true}
  verify:
    - command: git -C {{ scratch }}/shop rev-parse --verify refs/tags/v2

- name: git without update archives the version, and not what is checked out
  given: {shop/file: "one\n"}
  setup:
    - shell:
        chdir: "{{ scratch }}/shop"
        cmd: |
          set -e
          export GIT_CONFIG_GLOBAL=/dev/null
          commit() { git -c user.name=Nobody -c user.email=nobody@example.org commit -m "$1" file; }
          git init; git add file; commit one; git tag v1
          echo two >file; commit two
  task:
    git: {repo: "{{ scratch }}/shop", dest: "{{ scratch }}/shop", version: v1, update: false, archive: "{{ scratch }}/out.tar"}
  verify:
    - shell: tar -xOf {{ scratch }}/out.tar file | grep one

- name: without a clone, a version that the remote lacks still fails
  setup:
    - command: git init {{ scratch }}/origin
  task:
    git: {repo: "{{ scratch }}/origin", version: "7", clone: false}
  fails: couldn't find remote ref 7
