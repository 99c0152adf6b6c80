format: 1

shared:
  # The engine reads these, and gives the module the cluster that they select.
  connection:
    kubeconfig:
      type: raw
      unread: The engine finds the credentials.
      description: A kubeconfig on the task's machine, several joined by `:`, or its content as a dict. By default `K8S_AUTH_KUBECONFIG`, the pod's service account, `KUBECONFIG`, and then `~/.kube/config`.
    context:
      unread: The engine finds the credentials.
      description: The kubeconfig's context to use, in place of its current one.
    host:
      unread: The engine finds the credentials.
      description: The URL of the API server.
    api_key:
      secret: true
      unread: The engine finds the credentials.
      description: A bearer token.
    username:
      unread: The engine finds the credentials.
      description: The user for basic authentication.
    password:
      secret: true
      unread: The engine finds the credentials.
      description: The password for basic authentication.
    ca_cert:
      type: path
      aliases: [ssl_ca_cert]
      unread: The engine finds the credentials.
      description: A PEM file with the authority that signed the server's certificate.
    client_cert:
      type: path
      aliases: [cert_file]
      unread: The engine finds the credentials.
      description: A PEM file with the client's certificate.
    client_key:
      type: path
      aliases: [key_file]
      unread: The engine finds the credentials.
      description: A PEM file with the client's key.
    validate_certs:
      type: bool
      aliases: [verify_ssl]
      unread: The engine finds the credentials.
      description: Check the server's certificate. It is checked unless this or the kubeconfig says not to.
    proxy:
      unread: The engine finds the credentials.
      description: The URL of an HTTP proxy. By default the kubeconfig's `proxy-url`, or `HTTPS_PROXY`.
    no_proxy:
      unread: The engine finds the credentials.
      description: Names, domains and networks to reach without the proxy, joined by commas. By default `NO_PROXY`.
    proxy_headers:
      type: dict
      unsupported: put the proxy's user and password in the `proxy` URL
    persist_config:
      type: bool
      unread: No kubeconfig is ever written.
      description: Has no effect, since no token is ever refreshed into the kubeconfig.
    impersonate_user:
      unread: The engine finds the credentials.
      description: A user to act as.
    impersonate_groups:
      type: list
      elements: str
      unread: The engine finds the credentials.
      description: Groups to act as.

  identity:
    api_version:
      default: v1
      aliases: [api, version]
      description: The API version, with its group, such as `apps/v1`.
    kind:
      description: The kind, or its plural or short name.
    name:
      description: The object's name.
    namespace:
      description: The object's namespace.
    label_selectors:
      type: list
      elements: str
      default: []
      if_null: as_omitted
      description: Only objects whose labels match all of these.

  definitions:
    resource_definition:
      type: raw
      aliases: [definition, inline]
      description: Objects, as a dict, a list or YAML text. What they leave out is taken from `api_version`, `kind`, `name` and `namespace`.
    src:
      source: file
      description: A YAML file, or its URL. For a local task it is looked for in `files/`; otherwise it is on the task's machine.
    continue_on_error:
      type: bool
      default: false
      description: Go on to the other objects after one fails, and report the failure in its `error`.

  waiting:
    wait:
      type: bool
      default: false
      description: Wait until the objects are ready, or gone. Deployments, DaemonSets, StatefulSets, Pods and OpenShift's ClusterOperators have a meaning of ready. A Job is waited for until it is complete or has failed. Other kinds need only exist.
    wait_condition:
      type: dict
      description: With `wait`, the status condition that means ready.
      options:
        type:
          description: The condition's type, such as `Ready`.
        status:
          default: "True"
          choices: ["True", "False", Unknown]
          description: The status that it must have.
        reason:
          description: The reason that it must give.
    wait_timeout:
      type: int
      default: 120
      description: Seconds to wait before failing.
    wait_sleep:
      type: int
      default: 5
      description: Seconds between looks, for an account that may not watch. Otherwise a change is seen at once.

modules:
  - name: k8s
    aliases: [kubernetes.core.k8s, community.kubernetes.k8s]
    groups: [kubernetes.core.k8s, k8s]
    summary: Creates, changes and deletes Kubernetes objects.
    description: Talks to the API server itself, with no kubectl and no Python. Check mode is a dry run on the server. Diffs hide a Secret's data.
    check_mode: true
    include: [connection, identity, definitions, waiting]
    parameters:
      state:
        default: present
        choices: [present, absent, patched]
        description: "`patched` changes an object only if it exists."
      template:
        type: raw
        source: template
        description: A template on the controller, a dict with its `path` and options such as `variable_start_string`, or a list of either.
      generate_name:
        description: Create a new object, named with this prefix and random characters.
      force:
        type: bool
        default: false
        description: Replace an existing object whole, instead of patching it.
      merge_type:
        type: list
        elements: str
        choices: [merge, strategic-merge]
        description: The kinds of patch to try, in order. By default a strategic merge, and then a plain one.
      apply:
        type: bool
        default: false
        description: Also remove what the last applied definition had and this one lacks.
      server_side_apply:
        type: dict
        description: With `apply`, let the server do the merging.
        options:
          field_manager:
            required: true
            description: The name under which the server records who owns these fields.
          force_conflicts:
            type: bool
            default: false
            description: Take over fields that another manager owns.
      append_hash:
        type: bool
        default: false
        description: Add a hash of its content to the name of a ConfigMap or Secret.
      delete_all:
        type: bool
        default: false
        aliases: [all]
        description: With `state=absent` and no name, delete every object of the kind.
      delete_options:
        type: dict
        description: How to delete.
        options:
          gracePeriodSeconds:
            type: int
            description: Seconds that a Pod has to stop.
          propagationPolicy:
            choices: [Foreground, Background, Orphan]
            description: What becomes of dependent objects.
          preconditions:
            type: dict
            description: The `uid` or `resourceVersion` that the object must have.
      hidden_fields:
        type: list
        elements: str
        default: []
        if_null: as_omitted
        description: Fields to leave out of the result and the diff, such as `metadata.managedFields` or `spec.containers[0].env`.
      validate:
        type: dict
        description: Have the server check the objects' fields against its schema.
        options:
          fail_on_error:
            type: bool
            default: false
            if_null: as_omitted
            description: Fail on an unknown field, instead of warning.
          strict:
            type: bool
            default: true
            description: Count unknown fields as errors.
          version:
            unsupported: the server validates against its own version
    exclusive: [[resource_definition, src, template], [name, generate_name]]
    returns:
      result: The object as the server has it, or for several, `results` with one such result each.
      method: What was asked of the server - `create`, `update`, `apply`, `replace` or `delete`.
      duration: Seconds spent waiting.
    examples: |
      - kubernetes.core.k8s:
          template: deployment.yml.j2
          apply: true
          wait: true
    needs: &reads_definitions
      read: [$src]
      connect: [$src]
      allow: [kubernetes, redirects]

  - name: k8s_info
    aliases: [kubernetes.core.k8s_info, community.kubernetes.k8s_info]
    groups: [kubernetes.core.k8s, k8s]
    summary: Reads Kubernetes objects, and waits for them.
    description: With `wait`, it watches until there is at least one match and every match is ready.
    check_mode: true
    include: [connection, identity, waiting]
    parameters:
      kind:
        required: true
        description: The kind, or its plural or short name.
      field_selectors:
        type: list
        elements: str
        default: []
        description: Only objects whose fields match all of these, such as `status.phase=Running`.
      hidden_fields:
        type: list
        elements: str
        default: []
        if_null: as_omitted
        description: Fields to leave out of the result.
      metadata_only:
        type: bool
        default: false
        description: Return only each object's metadata.
    returns:
      resources: The objects that match.
      api_found: Whether the server has the kind.
    examples: |
      - kubernetes.core.k8s_info:
          kind: Node
          wait: true
          wait_condition: {type: Ready}
    needs: &cluster_only
      allow: [kubernetes]

  - name: k8s_scale
    aliases: [kubernetes.core.k8s_scale, community.kubernetes.k8s_scale]
    groups: [kubernetes.core.k8s, k8s]
    summary: Sets the replicas of a Deployment, StatefulSet, ReplicaSet or the like, or a Job's parallelism.
    check_mode: true
    include: [connection, identity, definitions]
    parameters:
      replicas:
        type: int
        required: true
        description: How many there should be.
      current_replicas:
        type: int
        description: Scale only if there are this many now.
      resource_version:
        description: Scale only if the object has this version.
      wait:
        type: bool
        default: true
        description: Wait until that many are ready, or for a custom resource that has no `readyReplicas`, until its scale shows that many. A Job is not waited for.
      wait_timeout:
        type: int
        default: 20
        description: Seconds to wait before failing.
      wait_sleep:
        type: int
        default: 5
        description: Seconds between looks, for an account that may not watch.
    exclusive: [[resource_definition, src]]
    returns:
      result: The object as the server has it.
      results: With `label_selectors` or several objects, one result for each.
      duration: Seconds spent waiting.
    examples: |
      - kubernetes.core.k8s_scale:
          api_version: apps/v1
          kind: Deployment
          namespace: shop
          name: web
          replicas: 3
    needs: *reads_definitions

  - name: k8s_drain
    aliases: [kubernetes.core.k8s_drain]
    groups: [kubernetes.core.k8s, k8s]
    summary: Drains, cordons or uncordons a node.
    description: A drain cordons the node and evicts its pods. It waits for a disruption budget to allow each eviction, and leaves mirror pods alone.
    check_mode: true
    include: [connection]
    parameters:
      name:
        required: true
        description: The node.
      state:
        default: drain
        choices: [drain, cordon, uncordon]
        description: What to do with it.
      pod_selectors:
        type: list
        elements: str
        default: []
        aliases: [label_selectors]
        if_null: as_omitted
        description: Evict only pods whose labels match all of these.
      delete_options:
        type: dict
        default: {}
        description: How to evict.
        options:
          force:
            type: bool
            default: false
            description: Also evict pods that no controller would bring back.
          ignore_daemonsets:
            type: bool
            default: false
            description: Leave the pods of DaemonSets, instead of refusing to drain.
          delete_emptydir_data:
            type: bool
            default: false
            description: Also evict pods whose `emptyDir` data would be lost.
          disable_eviction:
            type: bool
            default: false
            description: Delete pods, whatever their disruption budgets say.
          terminate_grace_period:
            type: int
            description: Seconds that each pod has to stop.
          wait_timeout:
            type: int
            description: Seconds for the pods to be evicted and gone, or 0 for no limit. Without it, evictions have 120 seconds and the pods are not waited for.
          wait_sleep:
            type: int
            default: 5
            description: The most seconds between tries of an eviction that a budget forbids.
    returns:
      result: What was done, in words.
    examples: |
      - kubernetes.core.k8s_drain:
          name: "{{ inventory_hostname }}"
          delete_options: {ignore_daemonsets: true, wait_timeout: 300}
        delegate_to: localhost
    needs: *cluster_only
