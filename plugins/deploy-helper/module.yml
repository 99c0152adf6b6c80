format: 1
modules:
  - name: deploy_helper
    aliases: [community.general.deploy_helper]
    summary: Keeps a project's releases in folders of their own, with a link to the current one.
    description: >-
      `present` prepares the folders and names a new release, which other tasks then fill.
      `finalize` switches the link to it atomically. The release that the link points at is never removed.
    check_mode: true
    include: [file_attributes]
    parameters:
      path:
        type: path
        required: true
        aliases: [dest]
        description: The project's folder.
      state:
        default: present
        choices: [present, finalize, absent, clean, query]
        description: "`clean` removes unfinished and old releases, `absent` removes the project, and `query` only sets the fact."
      release:
        description: The release's name, which `finalize` needs. The default is the host's date and time.
      releases_path:
        default: releases
        description: The folder of releases, which may be relative to `path`.
      shared_path:
        type: path
        default: shared
        description: The folder for what releases share, which may be relative to `path`, or empty for none.
      current_path:
        type: path
        default: current
        description: The link, which may be relative to `path`.
      unfinished_filename:
        default: DEPLOY_UNFINISHED
        description: The file that marks a release as unfinished. `finalize` removes it.
      clean:
        type: bool
        default: true
        description: Clean after `finalize`.
      keep_releases:
        type: int
        default: 5
        description: How many releases cleaning keeps, besides the one named by `release`.
    required_if:
      - {parameter: state, value: finalize, requires: [release]}
    returns:
      state: The state that was asked for.
      ansible_facts: >-
        For `present` and `query`, `deploy_helper`, with `project_path`, `current_path`, `releases_path`,
        `shared_path`, `previous_release`, `previous_release_path`, `new_release`, `new_release_path` and `unfinished_filename`.
    examples: |
      - community.general.deploy_helper:
          path: /srv/app
      - ansible.builtin.copy:
          src: build/
          dest: "{{ deploy_helper.new_release_path }}"
      - community.general.deploy_helper:
          path: /srv/app
          release: "{{ deploy_helper.new_release }}"
          state: finalize
    needs:
      write: [$path/**, $releases_path/**, $shared_path, $current_path]
      allow: [outside-links]
