- hosts: node1
  gather_facts: false
  vars: {ansible_remote_tmp: /tmp}
  module_defaults:
    community.general.git_config: {scope: global}
  tasks:
    - {community.crypto.openssl_privatekey: {path: /srv/key.pem, type: Ed25519}, loop: [1, 2], register: key}
    - {community.crypto.openssl_csr: {path: /srv/request.pem, privatekey_path: /srv/key.pem, common_name: a.example}, register: request}
    - {community.crypto.x509_certificate: {path: /srv/own.pem, privatekey_path: /srv/key.pem, csr_path: /srv/request.pem, provider: selfsigned}}
    - {community.crypto.x509_certificate_info: {path: /srv/own.pem}, register: certificate}
    - {community.general.git_config: {name: deploy.name, value: Deployer}, register: git}
    - {git_config: {name: deploy.name, value: Deployer}, register: seen_git_by_its_short_name}
    - {community.general.git_config_info: {name: deploy.name, scope: global}, register: seen_git_info}
    - {community.general.python_requirements_info: {dependencies: [no-such-package]}, register: requirements}
    - {docker_container: {}, ignore_errors: true, register: seen_redirected}
    - {kubernetes.core.k8s_exec: {}, ignore_errors: true, register: exec}
    - copy: {dest: /srv/helm, mode: "0755", content: "#!/bin/sh\n[ $1 = version ] && echo 'version.BuildInfo{Version:\"v3.15.0\", }' || echo \"$@\"\n"}
    - {kubernetes.core.helm_template: {binary_path: /srv/helm, chart_ref: ./chart, release_name: web}, register: seen_helm}

    - {file: {path: /srv/postgres, state: directory, owner: postgres, mode: "0700"}}
    - become: true
      become_user: postgres
      environment: {PGHOST: /srv/postgres}
      block:
        - name: Start a server that listens only on a socket of its own
          shell: >-
            cd /srv/postgres && bin=$(ls -d /usr/lib/postgresql/*/bin | tail -n 1) && $bin/initdb --no-sync data &&
            $bin/pg_ctl --pgdata data --log log --wait --options "-h '' -k /srv/postgres -F" start
        - {community.postgresql.postgresql_db: {name: shop}, check_mode: true, register: seen_database_predicted}
        - {community.postgresql.postgresql_db: {name: shop}, register: seen_database}
        - {community.postgresql.postgresql_db: {name: shop}, register: seen_database_again}
        - {community.postgresql.postgresql_user: {name: clerk, login_db: shop}, register: seen_user}
        - {community.postgresql.postgresql_query: {login_db: shop, query: "select %s + 1 as answer", positional_args: [41]}, register: answer}

    - set_fact:
        seen_key: "{{ key.results | map(attribute='changed') + [key.results[0].type, key.results[0].filename] }}"
        seen_certificate: "{{ [certificate.subject, certificate.expired, certificate.serial_number | string is match('[0-9]+$')] }}"
        seen_request: "{{ [request.changed, request.subject, request.subjectAltName] }}"
        seen_answer: "{{ answer.query_result }}"
        seen_exec: "{{ exec.msg }}"
        seen_git: "{{ [git.changed, git.msg, git.diff.before, git.diff.after] }}"
        seen_requirements: "{{ requirements.not_found }}"
        seen_plugins:
          - "{{ 'value' | community.general.dict_kv('key') }}"
          - "{{ [1, 1, 2] | community.general.counter }}"
          - "{{ 'a.example' is community.general.ansible_type('str') }}"
          - "{{ query('community.general.dependent', {'a': [1, 2]}, {'b': ['x']}) }}"
    - import_tasks: save.yml
