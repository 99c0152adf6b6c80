# What stat and slurp report of files, folders and links.
- name: Module stat
  hosts: all
  gather_facts: false
  tasks:
    - name: Prepare
      shell: |
        mkdir -p out/folder && cd out && printf "caf\303\251\n" >text && chmod 4751 text && ln -s text link && ln -s gone dangling
    - name: Describe
      stat: {path: "out/{{ item.0 }}", follow: "{{ item.1 }}", checksum_algorithm: sha256}
      loop: [[text, false], [folder, false], [link, false], [link, true], [dangling, false], [dangling, true]]
      ignore_errors: true
      register: described
    - name: Show what does not depend on the machine
      debug:
        msg: "{{ item.stat | dict2items | selectattr('key', 'match', 'is|lnk|exists|checksum|path|mode|exec|readable|[rwx](usr|grp|oth)') | items2dict }}"
      loop: "{{ described.results | reject('failed') }}"
      loop_control: {label: "{{ item.item }}"}
    - name: Show every key
      debug: {msg: "{{ described.results[0].stat | sort }}"}
    - name: Read
      slurp: {src: "out/{{ item.0 }}", armor: "{{ item.1 }}"}
      loop: [[link, true], [text, false], [folder, true], [gone, true]]
      ignore_errors: true
      register: read
    - name: Show the content
      debug: {msg: "{{ read.results[:2] | map(attribute='content') }}"}
