//! What ready means for an object. Each function says why it is not, or gives `None` if it is.

use playbox_sdk::Value;

use crate::arguments::WaitingWaitCondition;
use crate::resource::{is_built_in, list, text};

pub fn unmet(wanted: &WaitingWaitCondition, object: &Value) -> Option<String> {
    let kind = wanted.r#type.as_deref().unwrap_or_default();
    let Some(found) = condition(object, kind) else {
        return Some(format!("has no {kind} condition"));
    };
    if found["status"] == wanted.status.as_str()
        && wanted.reason.as_ref().is_none_or(|reason| found["reason"] == *reason)
    {
        return None;
    }
    let why: Vec<&str> = [&found["reason"], &found["message"]].into_iter().filter_map(Value::as_str).collect();
    let why = if why.is_empty() { String::new() } else { format!(" ({})", why.join(": ")) };
    Some(format!("has {kind}={}{why}", text(&found["status"])))
}

/// What ready means for the kinds that have a meaning of it.
pub fn unready(object: &Value) -> Option<String> {
    let (spec, status) = (&object["spec"], &object["status"]);
    let rolls = |strategy: &Value| {
        strategy["type"] != "OnDelete" && strategy["rollingUpdate"]["partition"].as_i64().unwrap_or(0) == 0
    };
    match text(&object["kind"]) {
        "Deployment" => short_of(object, &spec["replicas"], &["replicas", "updatedReplicas", "availableReplicas"]),
        "StatefulSet" if rolls(&spec["updateStrategy"]) => {
            short_of(object, &spec["replicas"], &["replicas", "updatedReplicas", "readyReplicas"])
        }
        "StatefulSet" => short_of(object, &spec["replicas"], &["replicas", "readyReplicas"]),
        "DaemonSet" => short_of(object, &status["desiredNumberScheduled"], &["updatedNumberScheduled", "numberReady"]),
        "Pod" => match list(&status["containerStatuses"]) {
            [] => Some(format!("is {}", status["phase"].as_str().unwrap_or("Pending"))),
            containers => containers.iter().find(|container| container["ready"] != true).map(|container| {
                let reason = container["state"]["waiting"]["reason"].as_str().unwrap_or("not ready");
                format!("has container {} {reason}", text(&container["name"]))
            }),
        },
        "Job"
            if object["apiVersion"] == "batch/v1"
                && !holds(object, "Complete", "True")
                && failure(object).is_none() =>
        {
            let count = |name: &str| status[name].as_i64().unwrap_or(0);
            Some(format!(
                "has {} pods active, {} succeeded and {} failed",
                count("active"),
                count("succeeded"),
                count("failed")
            ))
        }
        "ClusterOperator" => [("Available", "True"), ("Degraded", "False"), ("Progressing", "False")]
            .into_iter()
            .find(|(kind, wanted)| !holds(object, kind, wanted))
            .map(|(kind, wanted)| format!("lacks {kind}={wanted}")),
        _ => None,
    }
}

/// Why a Job has failed for good, if it has.
pub fn failure(object: &Value) -> Option<&str> {
    let failed = condition(object, "Failed").filter(|failed| object["kind"] == "Job" && failed["status"] == "True")?;
    Some(failed["message"].as_str().or(failed["reason"].as_str()).unwrap_or("it gives no reason"))
}

fn condition<'a>(object: &'a Value, kind: &str) -> Option<&'a Value> {
    list(&object["status"]["conditions"]).iter().find(|condition| condition["type"] == kind)
}

fn holds(object: &Value, kind: &str, status: &str) -> bool {
    condition(object, kind).is_some_and(|condition| condition["status"] == status)
}

/// Lags until the controller has seen the latest spec. That of a custom resource may not say, or say it as text.
pub fn unseen(object: &Value) -> Option<String> {
    let observed = &object["status"]["observedGeneration"];
    let observed = observed.as_i64().or_else(|| text(observed).parse().ok());
    let observed = observed.or(is_built_in(text(&object["apiVersion"])).then_some(0))?;
    (observed < object["metadata"]["generation"].as_i64()?)
        .then(|| "has a change that its controller has not seen".to_owned())
}

/// Lags until the controller has seen the latest spec, and each of `counts` in the status is `wanted`.
pub fn short_of(object: &Value, wanted: &Value, counts: &[&str]) -> Option<String> {
    let (status, count) = (&object["status"], |value: &Value| value.as_i64().unwrap_or(0));
    if let Some(lag) = unseen(object) {
        return Some(lag);
    }
    let short = counts.iter().find(|name| count(&status[name]) != count(wanted))?;
    Some(format!("has {short} {} of {}", count(&status[short]), count(wanted)))
}
