format: 1
modules:
  - name: debconf
    aliases: [ansible.builtin.debconf]
    summary: Answers a Debian package's configuration question, or lists its answers.
    description: It does not reconfigure a package that is installed. A password is never in a result or a diff.
    check_mode: true
    takes_turns: true
    parameters:
      name:
        required: true
        aliases: [pkg]
        description: The package.
      question:
        aliases: [selection, setting]
        description: The question, such as `tzdata/Areas`. Without it, the answers are only listed.
      vtype:
        choices: [boolean, error, multiselect, note, password, seen, select, string, text, title]
        description: The question's type. With `seen`, the value says whether it counts as asked.
      value:
        type: raw
        aliases: [answer]
        description: The answer. For `multiselect`, it may be a list.
      unseen:
        type: bool
        default: false
        description: Leave the question to be asked, with this answer as its default.
    together: [[question, vtype, value]]
    returns:
      current: The new answer, or with no change, all of the package's answers.
      previous: The package's answers before the change.
    examples: |
      - ansible.builtin.debconf:
          name: postfix
          question: postfix/main_mailer_type
          vtype: select
          value: Satellite system
    needs:
      run: [debconf-show, debconf-communicate, debconf-set-selections]

  - name: dpkg_selections
    aliases: [ansible.builtin.dpkg_selections]
    summary: Holds a Debian package, or otherwise marks what should become of it.
    description: It installs and removes nothing.
    check_mode: true
    takes_turns: true
    parameters:
      name:
        required: true
        description: A package that dpkg knows.
      selection:
        required: true
        choices: [install, hold, deinstall, purge]
        description: The mark to give it.
    returns:
      before: The mark that it had.
      after: The mark that it has now.
    examples: |
      - ansible.builtin.dpkg_selections:
          name: kubelet
          selection: hold
    needs:
      run: [dpkg]
