- hosts: fleet
  gather_facts: false
  vars:
    password: "p'w\\d ſ-Xk9"
    remote: {login_host: db.test, login_port: "{{ ansible_port }}", login_db: shop, login_user: clerk, login_password: "{{ password }}"}
  tasks:
    - import_tasks: prepare.yml
    - {file: {path: "{{ item }}", state: directory, owner: postgres}, loop: [/srv/postgres, /var/run/postgresql]}
    - become: true
      become_user: postgres
      environment: {PGPORT: "{{ ansible_port }}"}
      module_defaults:
        community.postgresql.postgresql_db: &port {login_port: "{{ ansible_port }}"}
        community.postgresql.postgresql_user: *port
        community.postgresql.postgresql_privs: *port
        community.postgresql.postgresql_query: *port
      block:
        - name: Start a server, on an address of its own
          shell: |
            set -e
            cd /srv/postgres && bin=$(ls -d /usr/lib/postgresql/*/bin | tail -n 1)
            $bin/initdb --no-sync --encoding UTF8 --locale C data && cd data
            for name in server other; do
              openssl req -x509 -newkey rsa:2048 -sha384 -nodes -subj /CN=db.test -keyout $name.key -out $name.crt
            done
            printf '%s\n' 'local all all peer' 'host all old all md5' 'host all all all scram-sha-256' >pg_hba.conf
            $bin/pg_ctl --pgdata . --log log --wait --options '-h 127.78.0.1 -l -F -c timezone=UTC' start
        - {community.postgresql.postgresql_db: {name: shop}, check_mode: true, register: seen_predicted}
        - {community.postgresql.postgresql_db: {name: shop, comment: "It's"}, register: seen_database}
        - {community.postgresql.postgresql_db: {name: shop, comment: "It's"}, register: seen_database_again}
        - {community.postgresql.postgresql_user: {name: old}, check_mode: true, register: seen_user_predicted}
        - {community.postgresql.postgresql_user: &clerk {name: clerk, password: "{{ password }}", role_attr_flags: CREATEDB}, register: seen_user}
        - {community.postgresql.postgresql_user: *clerk, register: seen_user_again}
        - community.postgresql.postgresql_user: {name: old, password: "md5{{ 'older-Xk9old' | hash('md5') }}"}
          register: seen_old_user
        - community.postgresql.postgresql_privs: &privileges {login_db: shop, type: schema, objs: public, privs: ALL, roles: clerk}
          register: seen_privileges
        - {community.postgresql.postgresql_privs: *privileges, register: seen_privileges_again}
        - community.postgresql.postgresql_query: {login_db: shop, query: "select %(a)s + 1.5 as b, '1 day'::interval as c", named_args: {a: 40}}
          register: asked
        - {driver: {dsn: "postgresql:///shop"}, register: driver}
        - community.postgresql.postgresql_query: "{{ remote | combine(item, {'query': 'select ssl from pg_stat_ssl where pid in (pg_backend_pid())'}) }}"
          loop:
            - {}
            - {ssl_mode: disable}
            - {ssl_mode: require, connect_params: {channel_binding: require}}
            - {ssl_mode: disable, connect_params: {channel_binding: require}}
            - {ssl_mode: verify-full, ca_cert: /srv/postgres/data/server.crt}
            - {ssl_mode: verify-full, ca_cert: /srv/postgres/data/server.crt, login_host: 127.78.0.1}
            - {ssl_mode: verify-ca, ca_cert: /srv/postgres/data/server.crt, login_host: 127.78.0.1}
            - {ssl_mode: verify-ca, ca_cert: /srv/postgres/data/other.crt}
            - {ssl_mode: require, ca_cert: /srv/postgres/data/other.crt}
            - {ssl_mode: verify-ca}
            - {login_user: old, login_password: older-Xk9}
          ignore_errors: true
          register: logins
        - community.postgresql.postgresql_query: "{{ remote | combine(item, {'query': 'select 1'}) }}"
          loop: [{login_password: wrong-Xk9}, {login_password: ""}, {login_db: missing}, {login_host: ""}]
          ignore_errors: true
          register: failures
        - {community.postgresql.postgresql_db: {name: shop, state: absent, force: true}, register: seen_dropped}

    - set_fact:
        seen_query: "{{ [asked.query, asked.query_result, asked.statusmessage, asked.rowcount] }}"
        seen_logins: "{{ logins.results | map(attribute='query_result', default='refused') }}"
        seen_failures: "{{ failures.results | map(attribute='msg') | map('replace', ansible_port | string, 'PORT') }}"
    - set_fact: {"seen_driver_{{ item.key | replace(' ', '_') }}": "{{ item.value }}"}
      loop: "{{ driver.found | dict2items }}"
      loop_control: {label: "{{ item.key }}"}
    - import_tasks: ../save.yml
