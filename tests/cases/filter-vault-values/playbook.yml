# A vault value is text to filters, is never a template, and can be written encrypted again.
- hosts: all
  gather_facts: false
  vars:
    token: !vault |
              $ANSIBLE_VAULT;1.2;AES256;prod
              66363463633965386332353762306339333864356133616635353231346431323539396337663733
              3034333261653866613933316234333139313239636361360a303535623463363166653136646563
              35376435653637616138366138643764393930386135633061353065303664333665643334306339
              6234323737393630390a316663393934663164316337323138626366383264616363643230383334
              30373037663333313262383465663965613131373265353634613631303036663662
  tasks:
    - debug:
        msg:
          - >-
            {{ token | length }}
          - >-
            {{ token is vault_encrypted }}
          - >-
            {{ (token ~ '') is vault_encrypted }}
          - >-
            {{ {'token': token} | to_yaml(vault_behavior='redact') }}
          - >-
            {{ {'token': token} | to_yaml(vault_behavior='keep_encrypted') }}
          - >-
            {{ {'token': token} | to_yaml | from_yaml == {'token': token ~ ''} }}
          - >-
            {{ lookup('file', 'secret.yml') | from_yaml | list }}
          - >-
            {{ 'text' | vault('other', salt='fixed') | unvault('other') }}
