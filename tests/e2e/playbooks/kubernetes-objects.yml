- hosts: localhost
  gather_facts: false
  vars:
    pod:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web, namespace: app}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {containers: "{{ containers }}"}
  tasks:
    - name: A dry run creates nothing, and sees past a namespace that it would create
      kubernetes.core.k8s: &first
        definition: |
          kind: Namespace
          metadata: {name: app}
          ---
          kind: List
          items:
            - {kind: ConfigMap, metadata: {name: a, namespace: app, labels: {tier: web}}, data: {k: v}}
            - {kind: Secret, metadata: {name: s, namespace: app}, stringData: {password: first-secret}}
      check_mode: true
      register: dry
    - {kubernetes.core.k8s_info: {kind: Namespace, name: app}, register: before}
    - {kubernetes.core.k8s: *first, register: made}
    - {kubernetes.core.k8s: *first, register: again}
    - assert:
        that:
          - dry is changed and before.resources == [] and before.api_found
          - made is changed and made.result.results | map(attribute='method') | unique == ['create']
          - again is not changed

    - name: A Secret's diff hides its data
      k8s: {kind: Secret, name: s, namespace: app, definition: {stringData: {password: second-secret}}}
      diff: true
    - {k8s: {kind: ConfigMap, name: a, namespace: app, state: absent}, check_mode: true, register: dry}
    - {k8s: {kind: ConfigMap, name: a, namespace: app, definition: {data: {more: x}}}, register: patched}
    - {k8s: {kind: ConfigMap, name: a, namespace: app, force: true, definition: {data: {only: x}}}, register: replaced}
    - {k8s: {kind: ConfigMap, name: nope, namespace: app, state: patched, definition: {data: {k: v}}}, register: skipped}
    - {k8s: {kind: ConfigMap, name: h, namespace: app, append_hash: true, definition: {data: {k: é}}}, register: hashed}
    - {k8s: {kind: ConfigMap, generate_name: job-, namespace: app, hidden_fields: [metadata.managedFields]}, register: generated}
    - {k8s: {template: map.yml.j2, namespace: app}, register: templated}
    - {k8s: {src: "{{ manifest_url }}", namespace: app}, register: fetched}
    - assert:
        that:
          - dry is changed
          - "patched.method == 'update' and patched.result.data == {'k': 'v', 'more': 'x'}"
          - "replaced.method == 'replace' and replaced.result.data == {'only': 'x'}"
          - skipped is not changed
          - hashed.result.metadata.name == 'h-8g4mc264bm'
          - generated.result.metadata.name is match('job-.+') and 'managedFields' not in generated.result.metadata
          - templated.result.data.host == 'localhost' and fetched.result.metadata.name == 'fetched'

    - name: Apply removes what it no longer has, and keeps what others added
      k8s: {apply: true, definition: "{{ pod }}"}
      vars: {containers: [{name: web, image: one, env: [{name: A, value: a}, {name: B, value: b}]}]}
    - k8s: {definition: "{{ pod }}"}
      vars: {containers: [{name: sidecar, image: proxy}]}
    - k8s: {apply: true, definition: "{{ pod }}"}
      vars: {containers: [{name: web, image: two, env: [{name: B, value: b}]}]}
      loop: [1, 2]
      register: applied
    - assert:
        that:
          - applied.results | map(attribute='changed') == [true, false]
          - now | map(attribute='image') | sort == ['proxy', 'two']
          - (now | selectattr('name', '==', 'web') | first).env | map(attribute='name') == ['B']
      vars: {now: "{{ applied.results[1].result.spec.template.spec.containers }}"}

    - name: Server-side apply reports a conflict, unless forced
      k8s:
        {kind: ConfigMap, name: owned, namespace: app, apply: true, definition: {data: {k: "{{ item.0 }}"}},
         server_side_apply: {field_manager: "{{ item.0 }}", force_conflicts: "{{ item.1 }}"}}
      loop: [[one, false], [one, false], [two, false], [two, true]]
      register: owned
      ignore_errors: true
    - assert:
        that:
          - owned.results | map(attribute='changed') == [true, false, false, true]
          - owned.results[2] is failed and 'conflict' in owned.results[2].msg

    - name: A custom resource right after its definition
      k8s:
        definition:
          - apiVersion: apiextensions.k8s.io/v1
            kind: CustomResourceDefinition
            metadata: {name: widgets.example.com}
            spec:
              group: example.com
              scope: Namespaced
              names: {kind: Widget, plural: widgets}
              versions:
                - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
          - {apiVersion: example.com/v1, kind: Widget, metadata: {name: w, namespace: app}, spec: {size: 1}}
    - {k8s: {api_version: example.com/v1, kind: Widget, name: w, namespace: app, definition: {spec: {size: 2}}}, register: widget}
    - {k8s_info: {kind: Gadget}, register: unknown}
    - k8s_scale: {api_version: apps/v1, kind: Deployment, name: web, namespace: app, replicas: 4, wait: false}
      loop: [1, 2]
      register: scaled
    - {k8s_info: {kind: deploy, namespace: app, name: web, wait: true, wait_timeout: 1}, register: late, ignore_errors: true}
    - assert:
        that:
          - widget is changed and widget.result.spec.size == 2 and not unknown.api_found
          - scaled.results | map(attribute='changed') == [true, false] and scaled.results[0].result.spec.replicas == 4
          - late is failed and 'app/web has' in late.msg

    - name: More objects than a page holds
      k8s:
        namespace: app
        definition: "{% for n in range(505) %}{kind: ConfigMap, metadata: {name: m{{ n }}, labels: {odd: '{{ n % 2 }}'} } }\n---\n{% endfor %}"
    - {k8s_info: {kind: ConfigMap, label_selectors: [odd], field_selectors: [metadata.name!=m1], metadata_only: true}, register: many}
    - {k8s: {kind: ConfigMap, namespace: app, state: absent, label_selectors: [odd=1]}, register: swept}
    - {k8s: {kind: ConfigMap, namespace: app, name: m0, state: absent, wait: true}, loop: [1, 2], register: deleted}
    - {k8s: {kind: ConfigMap, namespace: app, name: "", state: absent}, register: nameless, ignore_errors: true}
    - assert:
        that:
          - many.resources | length == 504 and swept.result.results | length == 252
          - deleted.results | map(attribute='changed') == [true, false]
          - nameless is failed
