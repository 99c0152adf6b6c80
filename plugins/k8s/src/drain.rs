//! `k8s_drain`: cordons a node and evicts its pods.

use playbox_sdk::{Failure, Result, Task, Value, clock, fail, json, log};

use crate::arguments::{K8sDrain, K8sDrainDeleteOptions, K8sDrainState};
use crate::client::{Client, JSON, MERGE_PATCH};
use crate::report;
use crate::resource::{Resource, Selection, list, text};
use crate::wait::{self, Wait};

/// Seconds for evictions to be allowed, where the task sets no limit.
const DEFAULT_TIMEOUT: i64 = 120;

pub fn run(task: &mut Task, arguments: K8sDrain) -> Result {
    report::with_client(task, |task, client| {
        let nodes = Resource::new("v1", "Node", "nodes", false);
        let node = Selection { name: Some(&arguments.name), ..nodes.all(None) };
        let live = node.get(client)?.ok_or_else(|| Failure::of("name", format!("There is no {node}")))?;
        let (was_cordoned, cordon) =
            (live["spec"]["unschedulable"] == true, arguments.state != K8sDrainState::Uncordon);
        let state = if cordon { "unschedulable" } else { "schedulable" };
        let mut done =
            format!("node {} {}marked {state}.", arguments.name, if was_cordoned == cordon { "already " } else { "" });
        if was_cordoned != cordon {
            set_cordon(client, &node, cordon)?;
            report::compare(task, &json!({"unschedulable": was_cordoned}), &json!({"unschedulable": cordon}), &[]);
        }
        if arguments.state == K8sDrainState::Drain {
            let pods = Resource::new("v1", "Pod", "pods", true);
            let on_node = [format!("spec.nodeName={}", arguments.name)];
            let selection = Selection { labels: &arguments.pod_selectors, fields: &on_node, ..pods.all(None) };
            let leaving = selection.find(client).and_then(|found| choose(task, found, &arguments.delete_options));
            // A drain that never began leaves the node as it was.
            if leaving.is_err() && !was_cordoned {
                task.undo(|_| set_cordon(client, &node, false))?;
            }
            done += &format!(
                " {} Pod(s) deleted from node.",
                drain(task, client, &selection, &leaving?, &arguments.delete_options)?
            );
        }
        task.set("result", done);
        Ok(())
    })
}

fn set_cordon(client: &mut Client, node: &Selection, cordon: bool) -> Result {
    let patch = json!({"spec": {"unschedulable": cordon}});
    client.write("PATCH", &node.path(), Vec::new(), MERGE_PATCH, &patch)?.require(&format!("update {node}")).map(drop)
}

/// The pods to evict, unless the options forbid evicting some.
fn choose(task: &mut Task, pods: Vec<Value>, options: &K8sDrainDeleteOptions) -> Result<Vec<Value>> {
    let (mut chosen, mut refusals, mut left) = (Vec::new(), Vec::new(), Vec::new());
    for pod in pods {
        let owner = list(&pod["metadata"]["ownerReferences"]).iter().find(|owner| owner["controller"] == true);
        let owner = owner.or(list(&pod["metadata"]["ownerReferences"]).first());
        let has_data = list(&pod["spec"]["volumes"]).iter().any(|volume| !volume["emptyDir"].is_null());
        let name = wait::key(&pod);
        if !pod["metadata"]["annotations"]["kubernetes.io/config.mirror"].is_null() {
            continue;
        }
        match owner.map(|owner| text(&owner["kind"])) {
            _ if matches!(text(&pod["status"]["phase"]), "Succeeded" | "Failed") => chosen.push(pod),
            Some("DaemonSet") if options.ignore_daemonsets => left.push(name),
            Some("DaemonSet") => refusals.push(format!("{name} belongs to a DaemonSet (set `ignore_daemonsets`)")),
            None if !options.force => refusals.push(format!("{name} has no controller to bring it back (set `force`)")),
            _ if has_data && !options.delete_emptydir_data => {
                refusals.push(format!("{name} has local data (set `delete_emptydir_data`)"))
            }
            _ => chosen.push(pod),
        }
    }
    if !refusals.is_empty() {
        fail!(parameter: "delete_options", "The node cannot be drained: {}", refusals.join("; "));
    } else if !left.is_empty() {
        task.warn(format!("Leaving the pods of DaemonSets: {}", left.join(", ")));
    }
    Ok(chosen)
}

/// Gives how many pods it evicted.
fn drain(
    task: &mut Task,
    client: &mut Client,
    selection: &Selection,
    pods: &[Value],
    options: &K8sDrainDeleteOptions,
) -> Result<usize> {
    let deadline = match options.wait_timeout {
        Some(0) => u64::MAX,
        timeout => wait::deadline(timeout.unwrap_or(DEFAULT_TIMEOUT)),
    };
    let sleep = wait::milliseconds(options.wait_sleep).max(100);
    let mut staying: Vec<&Value> = pods.iter().filter(|pod| pod["metadata"]["deletionTimestamp"].is_null()).collect();
    let (count, mut pause) = (staying.len(), 100);
    while !staying.is_empty() {
        let mut refused = Vec::new();
        for pod in staying {
            match evict(client, &selection.resource.one(pod), pod, options)? {
                // A budget that forbids an eviction now may allow it once the pods before it have moved.
                Some(reason) if !task.check => refused.push((pod, format!("{} ({reason})", wait::key(pod)))),
                _ => task.changed = true,
            }
        }
        let reasons: Vec<String>;
        (staying, reasons) = refused.into_iter().unzip();
        if !staying.is_empty() {
            if clock::elapsed() >= deadline {
                fail!("Timed out evicting {}. The node stays cordoned", reasons.join("; "));
            }
            log::progress(&format!("waiting to evict {}", reasons.join("; ")));
            clock::sleep(pause.min(sleep).min(deadline.saturating_sub(clock::elapsed())));
            pause = pause.saturating_mul(2);
        }
    }
    if options.wait_timeout.is_some() {
        let gone = Wait { selection, lag: &|pod| wait::still_there(pods, pod), none_will_do: true, deadline, sleep };
        task.unless_check(|_| gone.run(client))?;
    }
    Ok(count)
}

/// Gives the reason if the server says not yet.
fn evict(
    client: &mut Client,
    selection: &Selection,
    pod: &Value,
    options: &K8sDrainDeleteOptions,
) -> Result<Option<String>> {
    // The uid keeps a StatefulSet's new pod, which has the same name, from being evicted in its place.
    let deletion =
        json!({"gracePeriodSeconds": options.terminate_grace_period, "preconditions": {"uid": pod["metadata"]["uid"]}});
    let reply = if options.disable_eviction {
        client.write("DELETE", &selection.path(), Vec::new(), JSON, &deletion)?
    } else {
        let metadata = json!({"name": selection.name, "namespace": selection.namespace});
        let eviction =
            json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": metadata, "deleteOptions": deletion});
        client.write_within(1, ("POST", &(selection.path() + "/eviction")), Vec::new(), JSON, &eviction)?
    };
    match reply.status {
        404 => Ok(None),
        409 if selection.get(client)?.is_none_or(|now| now["metadata"]["uid"] != pod["metadata"]["uid"]) => Ok(None),
        409 | 429 => {
            Ok(Some(reply.body["details"]["causes"][0]["message"].as_str().unwrap_or(reply.message()).to_owned()))
        }
        _ => reply.require(&format!("evict {selection}")).map(|_| None),
    }
}
