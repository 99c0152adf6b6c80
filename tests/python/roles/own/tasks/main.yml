- {greeting: {path: /tmp/greeting, name: world}, check_mode: true, diff: true, register: seen_predicted}
- {greeting: {path: /tmp/greeting, name: world}, diff: true, register: seen_made}
- {greeting: {path: /tmp/greeting, name: world, token: hunter2}, register: seen_again}
- {greeting: {path: /tmp/hidden, name: whisper}, no_log: true, register: seen_hidden}
- greeting: {path: "~/greeting", name: stranger}
  become: true
  become_user: deploy
  environment: {MOOD: fine}
  register: seen_become
- {greeting: {path: /tmp/greeting, name: world}, register: seen_without_environment}
- {greeting: {path: /tmp/greeting}, ignore_errors: true, register: seen_incomplete}
- {greeting: {path: /tmp/slow, name: slow, wait: 0.2}, async: 120, poll: 1, register: polled}
- {greeting: {path: /tmp/away, name: away, wait: 0.2}, async: 120, poll: 0, register: job}
- {async_status: {jid: "{{ job.ansible_job_id }}"}, register: away, until: away.finished, retries: 100, delay: 1}
- {moving: {word: here}, register: seen_moved}
- {moving: {word: here}, check_mode: true, register: seen_unchecked}
- {moving: {word: crash}, ignore_errors: true, register: crashed}
- {wants_json: {text: two words}, register: seen_json}
- {pairs: {text: "it's $HOME"}, register: seen_pairs}
- {embedded: {text: inside}, register: seen_embedded}
- set_fact:
    seen_jobs: "{{ [polled.changed, polled.user, away.changed, away.user] }}"
    seen_crash: "{{ [crashed is failed, 'it broke' in crashed.msg] }}"
    seen_fact: "{{ ansible_facts.greeted }}"
    seen_plugins:
      - "{{ ['a', 'b'] | map('shout', marks=2) }}"
      - "{{ 'text' | signed }}"
      - "{{ {1: [2.5, none, true], 'day': '2020-01-02' | to_datetime('%Y-%m-%d')} | same | string }}"
      - "{{ ['/a/b' | basename, '/a/b' | ansible.builtin.basename] }}"
      - "{{ ['abc' is longer 2, 'abc' is longer(than=3)] }}"
      - "{{ query('about', 'signature', size=3) }}"
      - "{{ missing | shout | default('none') }}"
  vars:
    signature: "{{ inventory_hostname | shout }}"
