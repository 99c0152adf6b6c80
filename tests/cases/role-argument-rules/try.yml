- block:
    - include_role: {name: app}
      vars:
        first: "{{ item.first | default('') }}"
        second: "{{ item.second | default('') }}"
        source: "{{ item.source | default({'path': 'a'}) }}"
        sites: "{{ item.sites | default([]) }}"
  rescue:
    - debug: {var: ansible_failed_result.argument_errors}
