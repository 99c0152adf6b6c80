format: 1
shared:
  place:
    path: {type: path, required: true, aliases: [dest], description: The file.}
modules:
  - name: note
    aliases: [acme.tools.note]
    summary: Writes a note.
    description: Its manifest has every key of the release.
    check_mode: false
    free_form: text
    open: false
    groups: [notes]
    include: [place, file_attributes]
    parameters:
      text: {type: str}
      url: {type: str}
      tone: {default: plain, choices: [plain, loud]}
      user: {}
      password: {secret: true}
      count: {type: int}
      ratio: {type: float}
      follow: {type: bool, default: false}
      remote_src: {type: bool, default: false}
      readers: {type: list, elements: dict, options: {name: {required: true}, rights: {type: mode}}}
      extra: {type: raw}
      copy_to: {type: controller_path}
      src: {source: file, unless: remote_src}
      script: {source: program, only_if: follow}
      form: {type: dict, source: parts}
      layout: {source: template}
      colour: {unsupported: Notes are plain text.}
    exclusive: [[text, url]]
    together: [[user, password]]
    one_of: [[text, url]]
    required_if:
      - {parameter: tone, value: loud, requires: [count, ratio], any: true}
    returns:
      saved: What the file holds.
    examples: |
      - note: {path: motd, text: Hello}
    needs:
      read: [/etc/hosts, ~/.notes/**, $src beside $path if $follow]
      write: [$path, $path.old]
      controller_write: [$copy_to]
      run: [cat]
      connect: [$url, "*.example.org:443"]
      env: [NOTE_*]
      set_env: [PATH]
      modules: [ping]
      allow: [outside-links, hard-links, devices, setuid, facts, system, connection, redirects, kubernetes, aws]
filters:
  shout: Gives a list of its arguments, in capitals.
tests:
  loud: Whether a text is in capitals.
