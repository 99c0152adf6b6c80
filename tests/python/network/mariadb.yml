- hosts: fleet
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    remote: {login_host: db.test, login_port: "{{ ansible_port }}", login_user: clerk, login_password: "p'w\\d-Xk9"}
  module_defaults:
    ansible.mariadb.mariadb_db: {login_unix_socket: /srv/maria/socket}
    ansible.mariadb.mariadb_user: {login_unix_socket: /srv/maria/socket}
  tasks:
    - import_tasks: prepare.yml
    - name: Start a server, on an address of its own
      shell: |
        set -e
        mkdir /srv/maria && cd /srv/maria
        for name in server other; do
          openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=$name -addext subjectAltName=DNS:db.test -keyout $name.key -out $name.crt
        done
        set -- --no-defaults --user=root --datadir=$PWD/data --innodb-log-file-size=4M --innodb-flush-method=nosync --skip-name-resolve
        mariadb-install-db "$@" --skip-test-db
        setsid mariadbd "$@" --socket=$PWD/socket --bind-address=127.78.0.1 --port={{ ansible_port }} \
          --ssl-cert=$PWD/server.crt --ssl-key=$PWD/server.key >log 2>&1 &
    - wait_for: {path: /srv/maria/log, search_regex: ready for connections}

    - {ansible.mariadb.mariadb_db: {name: shop}, check_mode: true, register: seen_predicted}
    - ansible.mariadb.mariadb_db: {name: shop, encoding: utf8mb4}
      loop: [1, 2]
      register: database
    - ansible.mariadb.mariadb_user:
        name: clerk
        host: "%"
        password: "{{ remote.login_password }}"
        priv: "shop.*:ALL"
      loop: [1, 2]
      register: user
    - ansible.mariadb.mariadb_query: "{{ remote | combine({'ca_cert': item, 'check_hostname': true, 'query': 'show status like \"Ssl_version\"'}) }}"
      loop: [/srv/maria/server.crt, /srv/maria/other.crt]
      ignore_errors: true
      register: secure
    - ansible.mariadb.mariadb_query: "{{ remote | combine({'login_password': 'wrong-Xk9', 'query': 'select 1'}) }}"
      ignore_errors: true
      register: wrong
    - {command: mariadb --socket /srv/maria/socket -N -e "show grants for clerk; show databases", register: held}
    - {ansible.mariadb.mariadb_db: {name: shop, state: absent}, register: seen_dropped}

    - set_fact:
        seen_database: "{{ database.results | map(attribute='executed_commands') }}"
        seen_user: "{{ user.results | map(attribute='msg') | zip(user.results | map(attribute='changed')) }}"
        seen_secure: "{{ [secure.results[0].query_result, 'CERTIFICATE_VERIFY_FAILED' in secure.results[1].msg] }}"
        seen_wrong: "{{ wrong.msg }}"
        seen_held: "{{ held.stdout_lines }}"
    - import_tasks: ../save.yml
