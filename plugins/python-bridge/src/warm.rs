//! Talks to the host's warm interpreter, `server.py`, and sends it the files that it lacks.

use std::collections::BTreeSet;

use playbox_sdk::types::{Effect, ErrorKind};
use playbox_sdk::{Result, Value, fail, json, python, serde_json, spelling};

use crate::arguments::PythonBridge;
use crate::{Ended, code, command};

const SERVER: &str = include_str!("server.py");

/// How an interpreter ends, without running the request, once Python packages have changed under it.
const RETIRED: i32 = 75;

/// When tasks share a machine, each request may reach another interpreter, so all but the first two bring every file.
const ATTEMPTS: usize = 20;

pub fn run(module: &PythonBridge, effect: Effect) -> Result<Ended> {
    // The working folder must not shadow Python's own library.
    let start = format!("import sys;sys.path[:]=filter(None,sys.path);exec(sys.stdin.buffer.read({}))", SERVER.len());
    let server = command(module.interpreter.clone(), effect).arguments(["-c", &start]).stdin(SERVER);
    let head = json!({"digest": module.digest, "main": module.main, "input": module.input});
    let mut files = String::new();
    for _ in 0..ATTEMPTS {
        let output = match server.consult(format!("{head}\n{files}\n").as_bytes()) {
            Err(error) if error.kind == ErrorKind::NotFound => {
                fail!("the host has no {}: set `ansible_python_interpreter`", module.interpreter.join(" "))
            }
            output => output?,
        };
        if output.status == RETIRED {
            continue;
        }
        let line = output.stdout.rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
        let Ok(answer) = serde_json::from_str::<Value>(&python::spell_surrogates(&spelling::text(line))) else {
            let (stdout, stderr) = (output.stdout_text().into(), output.stderr_text().into());
            return Ok(Ended { status: output.status, stdout, stderr });
        };
        if let Some(status) = answer["status"].as_i64() {
            let text = |key: &str| answer[key].as_str().unwrap_or_default().to_owned();
            return Ok(Ended { status: status as i32, stdout: text("stdout"), stderr: text("stderr") });
        }
        files = files_besides(if files.is_empty() { &answer["held"] } else { &Value::Null })?;
    }
    fail!("the host's Python did not take the module's code")
}

/// Each line of the code is a digest, a space and a file. The digest alone stands for a file that is held.
fn files_besides(held: &Value) -> Result<String> {
    let held: BTreeSet<&str> = held.as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    let code = code()?;
    let shorten = |line| str::split_once(line, ' ').map(|(digest, _)| digest).filter(|digest| held.contains(digest));
    Ok(String::from_utf8_lossy(&code).lines().flat_map(|line| [shorten(line).unwrap_or(line), "\n"]).collect())
}
