//! `k8s_info`: reads objects, and waits for them.

use playbox_sdk::{Result, Task, Value, json};

use crate::arguments::K8sInfo;
use crate::report;
use crate::resource::{Resource, Selection};

pub fn run(task: &mut Task, arguments: K8sInfo) -> Result {
    let identity = &arguments.identity;
    let kind = identity.kind.as_deref().unwrap_or_default();
    report::with_client(task, |task, client| {
        task.set("resources", json!([]));
        let found = Resource::discover(client, &identity.api_version, kind)?;
        task.set("api_found", found.is_some());
        let Some(resource) = found else {
            let unknown = Resource::unknown(&identity.api_version, kind);
            task.set("msg", unknown.message.as_str());
            // Passing would tell the playbook that what it waited for is ready.
            return if arguments.waiting.wait { Err(unknown) } else { Ok(()) };
        };
        let selection = Selection {
            name: identity.name.as_deref().filter(|name| !name.is_empty()),
            labels: &identity.label_selectors,
            fields: &arguments.field_selectors,
            ..resource.all(identity.namespace.as_deref().filter(|namespace| !namespace.is_empty()))
        };
        let objects = match arguments.waiting.wait {
            true => arguments.waiting.until_ready(client, &selection)?,
            false => selection.find(client)?,
        };
        let shown = objects.into_iter().map(|mut object| {
            if arguments.metadata_only {
                object = json!({"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata", "metadata": object["metadata"]});
            }
            report::without(object, &arguments.hidden_fields)
        });
        task.set("resources", shown.collect::<Value>());
        Ok(())
    })
}
