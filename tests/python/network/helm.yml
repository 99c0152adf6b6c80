- hosts: fleet
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    release: {binary_path: /srv/helm, kubeconfig: /srv/kubeconfig, name: shop, namespace: default}
  tasks:
    - import_tasks: prepare.yml
    - {file: {src: "{{ lookup('env', 'HELM') }}", dest: /srv/helm, state: link}}
    - copy: {src: "{{ lookup('env', 'KUBECONFIG') }}-cert", dest: /srv/kubeconfig, mode: "0600"}
    - file: {path: /srv/chart/templates, state: directory}
    - copy: {dest: /srv/chart/Chart.yaml, content: "apiVersion: v2\nname: shop\nversion: 1.0.0\n"}
    - copy:
        dest: /srv/chart/templates/settings.yaml
        content: !unsafe "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: shop}\ndata: {colour: '{{ .Values.colour }}'}\n"
    - kubernetes.core.helm: "{{ release | combine({'chart_ref': '/srv/chart', 'values': {'colour': item}}) }}"
      loop: [red, red, blue]
      register: installed
    - name: Look with the Kubernetes client, by a client certificate
      cluster: {kubeconfig: /srv/kubeconfig}
      register: seen_settings
    - {kubernetes.core.helm: "{{ release | combine({'state': 'absent'}) }}", register: removed}

    - set_fact:
        seen_changes: "{{ (installed.results + [removed]) | map(attribute='changed') }}"
        seen_status: "{{ installed.results | map(attribute='status') | map('dict2items') | map('rejectattr', 'key', 'eq', 'updated') | map('items2dict') }}"
    - import_tasks: ../save.yml
