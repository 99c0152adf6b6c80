- hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: default}
  vars:
    schemas:
      open: {type: object, x-kubernetes-preserve-unknown-fields: true}
      counted:
        type: object
        properties:
          spec: {type: object, properties: {replicas: {type: integer}}}
          status: {type: object, properties: {replicas: {type: integer}, readyReplicas: {type: integer}}}
  tasks:
    - name: Define custom kinds, and OpenShift's
      k8s:
        wait: true
        wait_condition: {type: Established}
        definition:
          apiVersion: apiextensions.k8s.io/v1
          kind: CustomResourceDefinition
          metadata: {name: "{{ item.1 | lower }}s.{{ item.0 }}"}
          spec:
            group: "{{ item.0 }}"
            scope: Cluster
            names: {kind: "{{ item.1 }}", plural: "{{ item.1 | lower }}s"}
            versions:
              - name: v1
                served: true
                storage: true
                schema: {openAPIV3Schema: "{{ schemas[item.2] }}"}
                subresources: {scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}}
      loop:
        - [example.com, Pool, counted]
        - [example.com, Rollout, open]
        - [project.openshift.io, Project, open]
        - [project.openshift.io, ProjectRequest, open]
        - [config.openshift.io, ClusterOperator, open]
    - name: Use a kind in the task after its definition
      k8s: {definition: "{{ item }}"}
      loop:
        - apiVersion: apiextensions.k8s.io/v1
          kind: CustomResourceDefinition
          metadata: {name: notes.hasty.example.com}
          spec:
            group: hasty.example.com
            scope: Cluster
            names: {kind: Note, plural: notes}
            versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
        - {apiVersion: hasty.example.com/v1, kind: Note, metadata: {name: first}}
    - {command: kubectl get --raw /openapi/v3/apis/example.com/v1, register: published, until: "'readyReplicas' in published.stdout", retries: 60, delay: 1}

    - name: Scale custom resources, whose controllers have each said something else
      block:
        - k8s: {api_version: example.com/v1, kind: "{{ item.0 }}", name: "{{ item.1 }}", definition: {spec: {replicas: 1}, status: "{{ item.2 }}"}}
          loop: &scalable
            - [Rollout, silent, {replicas: 2, readyReplicas: 2}]
            - [Rollout, hashed, {replicas: 2, readyReplicas: 2, observedGeneration: 7d9f}]
            - [Rollout, counted, {replicas: 2}]
            - [Rollout, behind, {replicas: 2, readyReplicas: 2, observedGeneration: "1"}]
            - [Rollout, short, {replicas: 1}]
            - [Pool, unready, {replicas: 2}]
        - k8s_scale: {api_version: example.com/v1, kind: "{{ item.0 }}", name: "{{ item.1 }}", replicas: 2, wait_timeout: 0}
          loop: *scalable
          register: scaled
          ignore_errors: true
        - k8s_scale: "{{ {'api_version': 'example.com/v1', 'kind': 'Rollout', 'name': 'short', 'replicas': 5, 'wait': false} | combine(item) }}"
          loop: [{current_replicas: 9}, {resource_version: "1"}, {current_replicas: 2}]
          register: guarded
    - assert:
        that:
          - scaled.results | map(attribute='failed', default=false) == [false, false, false, true, true, true]
          - "'readyReplicas 0 of 2' in scaled.results[5].msg"
          - guarded.results | map(attribute='changed') == [false, false, true]

    - name: A ClusterOperator is ready once it has settled
      k8s:
        {api_version: config.openshift.io/v1, kind: ClusterOperator, name: dns, wait: true, wait_timeout: 0,
         definition: {status: {conditions: [{type: Available, status: "True"}, {type: Degraded, status: "False"}, {type: Progressing, status: "{{ item }}"}]}}}
      loop: ["True", "False"]
      register: operator
      ignore_errors: true
    - k8s_info: {api_version: config.openshift.io/v1, kind: ClusterOperator, wait: true, wait_timeout: 0, hidden_fields: [status], wait_condition: "{{ item }}"}
      loop: [{type: Degraded, status: "False"}, {type: Degraded, status: "False", reason: Other}]
      register: reasoned
      ignore_errors: true
    - assert:
        that:
          - operator.results[0] is failed and operator.results[1] is succeeded
          - "'status' not in reasoned.results[0].resources[0] and reasoned.results[1] is failed"

    - name: An ordinary user asks for a project
      block:
        - shell: |
            kubectl create clusterrole ask --verb create --resource projectrequests.project.openshift.io
            kubectl create clusterrolebinding ask --clusterrole ask --group developers
        - k8s:
            {api_version: project.openshift.io/v1, kind: Project, name: shop, impersonate_user: ann, impersonate_groups: [developers],
             definition: {metadata: {annotations: {openshift.io/display-name: The shop}}}}
          register: asked
          until: asked is succeeded
          delay: 1
        - {k8s: {api_version: project.openshift.io/v1, kind: Project, name: own}, register: made}
        - {k8s: {api_version: project.openshift.io/v1, kind: ProjectRequest, name: own}, register: granted}
        - {k8s_info: {api_version: project.openshift.io/v1, kind: ProjectRequest}, register: requests}
    - assert:
        that:
          - asked is changed and made.result.kind == 'Project' and granted is not changed
          - requests.resources | map(attribute='displayName') == ['The shop']

    - name: The other options take effect
      block:
        - {k8s: {kind: ConfigMap, name: odd, definition: {dta: {}}, validate: {fail_on_error: true}}, register: strict, ignore_errors: true}
        - k8s:
            continue_on_error: true
            definition: [{kind: ConfigMap, metadata: {name: Not_A_Name}}, {kind: ConfigMap, metadata: {name: after}}]
          register: onward
        - k8s: {kind: Service, name: web, merge_type: "{{ item.0 }}", definition: {spec: {ports: [{name: "p{{ item.1 }}", port: "{{ item.1 }}"}]}}}
          loop: [[merge, 1], [strategic-merge, 2], [merge, 3]]
          register: merged
        - {k8s: {kind: ConfigMap, name: after, state: absent, delete_options: {preconditions: {uid: other}}}, register: spared, ignore_errors: true}
        - {k8s: {kind: Service, name: web, state: absent, delete_options: {propagationPolicy: Orphan}}}
        - {k8s_info: {kind: Service, name: web}, register: orphaning}
        - {k8s: {kind: ConfigMap, state: absent, delete_all: true}}
        - {k8s_info: {kind: ConfigMap}, register: left}
    - assert:
        that:
          - "'unknown field' in strict.msg"
          - "'error' in onward.result.results[0] and onward.result.results[1].changed"
          - merged.results | map(attribute='result.spec.ports') | map('length') == [1, 2, 1]
          - spared is failed and orphaning.resources[0].metadata.finalizers == ['orphan'] and left.resources == []
