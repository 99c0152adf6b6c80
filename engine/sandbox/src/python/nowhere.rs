//! The machine of code that has no capabilities: it has no files and no variables, and its user is nobody.

use playbox_transport::protocol::{Error, ErrorKind};
use serde_json::{Value, json};

use super::{Answers, Message};
use crate::Stop;

const NOBODY: u32 = 65534;

/// Answers what libraries ask while they are imported. Whatever would have an effect ends the call.
pub struct Nowhere;

impl Answers for Nowhere {
    fn answer(&mut self, call: &str, request: &Message) -> Result<Message, Stop> {
        let head = &request.head;
        let text = |name: &str| head[name].as_str().unwrap_or_default();
        let missing = || Ok(Message::failed(Error::new(ErrorKind::NotFound, "No such file or directory")));
        let is_nobody = matches!(text("key"), "nobody" | "65534");
        Ok(Message::of(match call {
            "files.kind" | "files.stat" | "files.access" | "system.variable" => Value::Null,
            "files.read" | "files.readlink" | "files.list" | "files.measure" | "files.context" => return missing(),
            "files.open" if head["write"] != true && head["create"] != true => return missing(),
            "files.resolve" => head["path"].clone(),
            "files.has_selinux" => json!(false),
            "process.find" => json!(vec![false; head["paths"].as_array().map_or(0, Vec::len)]),
            "system.variables" => json!([]),
            "system.uid" | "system.gid" => json!(NOBODY),
            "system.groups" => json!([NOBODY]),
            "system.umask" => json!(0o022),
            "system.directory" => json!("/"),
            "system.processors" => json!(1),
            "system.offset" => json!([0, false, "UTC"]),
            "system.name" => json!(match text("part") {
                "system" => "Linux",
                "node" => "localhost",
                "machine" => "wasm32",
                _ => "0",
            }),
            "system.user" if is_nobody => json!({
                "name": "nobody", "uid": NOBODY, "gid": NOBODY, "comment": "", "home": "/nonexistent",
                "shell": "/usr/sbin/nologin", "groups": [],
            }),
            "system.group" if is_nobody => json!({ "name": "nobody", "gid": NOBODY, "members": [] }),
            "system.user" | "system.group" => Value::Null,
            _ => {
                let attempt = match call.split('.').next() {
                    Some("files") if !text("path").is_empty() => format!("write {}", text("path")),
                    Some("files") => "write a temporary file".to_owned(),
                    Some("process") => format!("run {}", head["arguments"][0].as_str().unwrap_or("a program")),
                    Some("net") if !text("host").is_empty() => format!("reach {}", text("host")),
                    Some("net") => "use the network".to_owned(),
                    _ => format!("call `{call}`"),
                };
                return Err(Stop::Trapped(format!("denied: this code has no capabilities, and it tried to {attempt}")));
            }
        }))
    }
}
