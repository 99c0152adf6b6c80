"""Reads a ConfigMap with the Kubernetes client, first at once and then by a watch."""

from ansible.module_utils.basic import AnsibleModule
from kubernetes import client, config, watch

module = AnsibleModule({"kubeconfig": {"type": "path"}})
core = client.CoreV1Api(config.new_client_from_config(module.params["kubeconfig"]))
wanted = {"field_selector": "metadata.name=shop", "resource_version": "0"}
event = next(watch.Watch().stream(core.list_namespaced_config_map, "default", **wanted))
module.exit_json(
    read=core.read_namespaced_config_map("shop", "default").data, watched=[event["type"], event["object"].metadata.name]
)
