# pam_limits and pamd.
- hosts: node1
  gather_facts: false
  vars:
    steps:
      - &converges
        loop: [check, apply, again]
        check_mode: "{{ item == 'check' }}"
        register: last
        failed_when: last is failed or last.changed != (item != 'again')
      - &changes_nothing {register: last, failed_when: last is failed or last.changed}
      - &fails {register: last, failed_when: "last is not failed or says not in last.msg"}
  tasks:
    - shell: |
        printf '# limits\nshop  soft nofile 100 # why\n' >/etc/security/limits.conf
    - {<<: *changes_nothing, pam_limits: {domain: shop, limit_type: soft, limit_item: nofile, value: 50, use_max: true}}
    - {<<: *converges, community.general.pam_limits: {domain: shop, limit_type: soft, limit_item: nofile, value: unlimited, use_max: true}}
    - {<<: *converges, pam_limits: {domain: shop, limit_type: soft, limit_item: nofile, value: 200, use_min: true}}
    - {<<: *converges, pam_limits: {domain: "@till", limit_type: "-", limit_item: nice, value: -5, comment: eager}}
    - shell: |
        printf '# limits\nshop\tsoft\tnofile\t200\t# why\n@till\t-\tnice\t-5\t#eager\n' | diff - /etc/security/limits.conf
    - {<<: *converges, pam_limits: {domain: shop, limit_type: hard, limit_item: core, value: 0, dest: /etc/security/limits.d/shop.conf}}
    - shell: printf 'shop\thard\tcore\t0\n' | diff - /etc/security/limits.d/shop.conf
    - {<<: *fails, vars: {says: Refer to}, pam_limits: {domain: shop, limit_type: hard, limit_item: nice, value: 40}}

    - copy:
        dest: /etc/pam.d/shop
        content: |
          #%PAM-1.0
          auth       required pam_env.so
          auth [success=1 default=ignore]  pam_unix.so nullok try_first_pass
          # the rest
          auth       requisite pam_deny.so
          @include common-account
          -session   optional pam_systemd.so
    - <<: *converges
      community.general.pamd:
        {name: shop, type: auth, control: "[success=1 default=ignore]", module_path: pam_unix.so, module_arguments: "rounds=5 audit", state: args_present}
    - <<: *converges
      pamd: {name: shop, type: auth, control: "[success=1 default=ignore]", module_path: pam_unix.so, module_arguments: rounds=9, state: args_present}
    - <<: *converges
      pamd: {name: shop, type: auth, control: "[success=1 default=ignore]", module_path: pam_unix.so, module_arguments: [nullok], state: args_absent}
    - <<: *converges
      pamd: {name: shop, type: auth, control: required, module_path: pam_env.so, state: before,
             new_type: auth, new_control: required, new_module_path: pam_faillock.so, module_arguments: preauth deny=3}
    - <<: *converges
      pamd: {name: shop, type: auth, control: requisite, module_path: pam_deny.so, state: after,
             new_type: auth, new_control: "[default=die]", new_module_path: pam_permit.so}
    - <<: *converges
      pamd: {name: shop, type: auth, control: required, module_path: pam_env.so, new_control: optional, module_arguments: "[a=b c] d"}
    - {<<: *converges, pamd: {name: shop, type: -session, control: optional, module_path: pam_systemd.so, state: absent}}
    - shell: |
        diff - /etc/pam.d/shop <<'END'
        #%PAM-1.0
        auth       required pam_faillock.so preauth deny=3
        auth       optional pam_env.so [a=b c] d
        auth       [success=1 default=ignore] pam_unix.so try_first_pass audit rounds=9
        # the rest
        auth       requisite pam_deny.so
        auth       [default=die] pam_permit.so
        @include common-account
        END
    - <<: *fails
      vars: {says: sometimes}
      pamd: {name: shop, type: auth, control: optional, module_path: pam_env.so, new_control: sometimes}
