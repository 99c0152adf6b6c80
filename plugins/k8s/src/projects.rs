//! OpenShift's projects. An ordinary user may neither create one nor see that it is missing, and must ask for it.

use playbox_sdk::{Result, Value, clock};

use crate::client::{Client, JSON};
use crate::resource::{Resource, Selection};

const API_VERSION: &str = "project.openshift.io/v1";

/// How many times, a fifth of a second apart, to look for the rights that come with a new project.
const LOOKS: u32 = 15;

pub enum Standing {
    /// Not a project, or one that is handled like any other object.
    Ordinary,
    /// The project that a ProjectRequest asks for is there already.
    Granted(Value),
    /// The server's answer, and whether the user can now see the project.
    Requested(Value, bool),
}

pub fn request_if_needed(client: &mut Client, selection: &Selection, definition: &Value) -> Result<Standing> {
    let (kind, Some(name)) = (selection.resource.kind.as_str(), selection.name) else { return Ok(Standing::Ordinary) };
    if selection.resource.api_version != API_VERSION || !matches!(kind, "Project" | "ProjectRequest") {
        return Ok(Standing::Ordinary);
    }
    let [projects, requests] = [("Project", "projects"), ("ProjectRequest", "projectrequests")]
        .map(|(kind, plural)| Resource::new(API_VERSION, kind, plural, false));
    let path = Selection { name: Some(name), ..projects.all(None) }.path();
    let reply = client.get(&path, &[])?;
    match (kind, reply.status) {
        (_, 403) | ("ProjectRequest", 404) => {}
        ("ProjectRequest", _) => return reply.require(&format!("read the project {name}")).map(Standing::Granted),
        _ => return Ok(Standing::Ordinary),
    }
    let mut request = definition.clone();
    request["kind"] = "ProjectRequest".into();
    // A request's own annotations are dropped, and its user may not be allowed to add them.
    for (field, annotation) in
        [("displayName", "openshift.io/display-name"), ("description", "openshift.io/description")]
    {
        if let (true, Some(value)) = (request[field].is_null(), definition["metadata"]["annotations"].get(annotation)) {
            request[field] = value.clone();
        }
    }
    let reply = client.write("POST", &requests.all(None).collection(), Vec::new(), JSON, &request)?;
    let answer = reply.require(&format!("request the project {name}"))?;
    let looks = if kind == "Project" && !client.check { LOOKS } else { 0 };
    for _ in 0..looks {
        if client.get(&path, &[])?.succeeded() {
            return Ok(Standing::Requested(answer, true));
        }
        clock::sleep(200);
    }
    Ok(Standing::Requested(answer, false))
}
