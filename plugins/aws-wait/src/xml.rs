//! Turns AWS's XML into the shape that its SDKs and CLI show.

use playbox_sdk::{Map, Value};
use roxmltree::{Document, Node};

/// EC2's names on the wire, where they are not just the SDK's with a small first letter and `Set` for `s`.
/// Each row is a list or field that holds the element, the element, and the SDK's name.
const EC2_NAMES: [(&str, &str, &str); 15] = [
    ("instancesSet", "instanceState", "State"),
    ("instancesSet", "dnsName", "PublicDnsName"),
    ("instancesSet", "ipAddress", "PublicIpAddress"),
    ("instancesSet", "reason", "StateTransitionReason"),
    ("instancesSet", "groupSet", "SecurityGroups"),
    ("instancesSet", "blockDeviceMapping", "BlockDeviceMappings"),
    ("imagesSet", "imageState", "State"),
    ("imagesSet", "imageOwnerId", "OwnerId"),
    ("imagesSet", "isPublic", "Public"),
    ("imagesSet", "blockDeviceMapping", "BlockDeviceMappings"),
    ("volumeSet", "status", "State"),
    ("attachmentSet", "status", "State"),
    ("snapshotSet", "status", "State"),
    ("snapshotSet", "statusMessage", "StateMessage"),
    ("", "instanceStatusSet", "InstanceStatuses"),
];

pub fn parse(text: &str, is_ec2: bool) -> Option<Value> {
    let document = Document::parse(text.trim_start()).ok()?;
    Some(convert(document.root_element(), "", is_ec2))
}

fn convert(node: Node, holder: &str, is_ec2: bool) -> Value {
    let name = node.tag_name().name();
    let children: Vec<Node> = node.children().filter(Node::is_element).collect();
    let Some(first) = children.first().map(|child| child.tag_name().name()) else {
        return match node.text().unwrap_or_default() {
            text if text.trim().is_empty() && (name.ends_with("Set") || name.ends_with("List")) => {
                Value::Array(Vec::new())
            }
            text @ ("true" | "false") if !name.eq_ignore_ascii_case("value") => (text == "true").into(),
            text => text.into(),
        };
    };
    let is_item = matches!(first, "item" | "member")
        || name.strip_prefix(first).is_some_and(|rest| matches!(rest, "s" | "es" | "List"));
    if is_item || children.get(1).is_some_and(|second| second.tag_name().name() == first) {
        return children.into_iter().map(|child| convert(child, name, is_ec2)).collect();
    }
    let entry = |child: Node| {
        let wire = child.tag_name().name();
        (if is_ec2 { ec2_name(holder, wire) } else { wire.to_owned() }, convert(child, wire, is_ec2))
    };
    children.into_iter().map(entry).collect::<Map>().into()
}

fn ec2_name(holder: &str, wire: &str) -> String {
    if let Some((_, _, name)) = EC2_NAMES.iter().find(|row| (row.0, row.1) == (holder, wire)) {
        return (*name).to_owned();
    }
    let mut name = wire
        .strip_suffix("Set")
        .map_or_else(|| wire.to_owned(), |stem| format!("{}s", stem.strip_suffix('s').unwrap_or(stem)));
    name.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    name
}
