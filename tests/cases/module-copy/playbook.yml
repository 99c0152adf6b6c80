# Files, content, trees and remote sources, with links and validation in the way.
- name: Module copy
  hosts: all
  gather_facts: false
  tasks:
    - name: Prepare
      shell: |
        mkdir -p out/folder files/tree/empty && ln -s one files/tree/link && ln -s gone files/tree/dangling && chmod 750 files/tree/one && cd out
        for name in kept private target; do echo old >$name; done
        chmod 600 private && ln -s target followed && ln -s target replaced
    - name: Check, apply and apply again with copy
      copy: "{{ probes[item.0] }}"
      vars:
        probes:
          content: {content: "text\n", dest: out/text, mode: "u=rw,g=r,o="}
          only-mode: {content: "text\n", dest: out/text, mode: "0604"}
          json: {content: {b: [1, null], a: é}, dest: out/json}
          keeps-mode: {src: note.txt, dest: out/private}
          into-folder: {src: note.txt, dest: out/folder}
          new-folders: {src: note.txt, dest: out/x/y/, directory_mode: "0750"}
          no-parent: {src: note.txt, dest: out/no/note}
          unforced: {src: note.txt, dest: out/kept, force: false, mode: "0600"}
          replace-link: {content: new, dest: out/replaced}
          follow-link: {content: through, dest: out/followed, follow: true}
          valid: {content: good, dest: out/checked, validate: grep -q good %s}
          invalid: {content: bad, dest: out/checked, validate: grep -q good %s}
          tree: {src: tree, dest: out/whole, mode: preserve}
          tree-links: {src: tree/, dest: out/inside, local_follow: false, directory_mode: "0700"}
          remote: {src: out/private, dest: out/folder/, remote_src: true, mode: preserve}
          remote-tree: {src: out/x/, dest: out/again/, remote_src: true}
          no-source: {src: missing, dest: out/missing}
      loop: "{{ probes | product(['check', 'apply', 'again']) }}"
      loop_control: {label: "{{ item | join(' ') }}"}
      check_mode: "{{ item.1 == 'check' }}"
      ignore_errors: true
      register: probed
    - name: Results of copy
      debug:
        msg: "{{ item | dict2items | selectattr('key', 'in', ['dest', 'checksum', 'mode', 'size', 'state']) | items2dict }}"
      loop: "{{ probed.results | reject('failed') | rejectattr('item.1', 'eq', 'check') }}"
      loop_control: {label: "{{ item.item | join(' ') }}"}
    - name: Check, apply and apply again with template
      template: "{{ probes[item.0] }}"
      vars:
        probes:
          rendered: {src: page.j2, dest: out/folder/, mode: "0640"}
          options: {src: page.j2, dest: out/page, newline_sequence: '\r\n', trim_blocks: false, output_encoding: latin-1}
      loop: "{{ probes | product(['check', 'apply', 'again']) }}"
      loop_control: {label: "{{ item | join(' ') }}"}
      check_mode: "{{ item.1 == 'check' }}"
      ignore_errors: true
      register: probed
    - name: Results of template
      debug:
        msg: "{{ item | dict2items | selectattr('key', 'in', ['dest', 'checksum', 'mode', 'size']) | items2dict }}"
      loop: "{{ probed.results | reject('failed') | rejectattr('item.1', 'eq', 'check') }}"
      loop_control: {label: "{{ item.item | join(' ') }}"}
    - name: Back up
      copy: {content: newer, dest: out/kept, backup: true}
      register: backed
    - name: Keep the backup under a fixed name
      command: mv {{ backed.backup_file }} out/backup
    - name: Show the MD5
      debug: {var: backed.md5sum}
