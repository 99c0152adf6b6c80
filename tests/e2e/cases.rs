//! Every folder of `tests/cases` gives what Ansible gave. `CASE=text` keeps those whose name has that text.

use std::sync::Mutex;
use std::{env, thread};

use playbox_tests::cases;

#[test]
fn recorded_cases_match_ansible() {
    let wanted = env::var("CASE").unwrap_or_default();
    let mut cases = cases::all();
    cases.retain(|case| case.file_name().is_some_and(|name| name.to_string_lossy().contains(&wanted)));
    assert!(!cases.is_empty(), "no case has {wanted:?} in its name");

    let queue = Mutex::new(cases.iter());
    let next = || queue.lock().unwrap().next();
    let failures = Mutex::new(Vec::new());
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                while let Some(case) = next() {
                    if let Err(difference) = cases::replay(case) {
                        println!("=== {}\n{difference}\n", case.display());
                        failures.lock().unwrap().push(case.file_name().unwrap());
                    }
                }
            });
        }
    });
    let failures = failures.into_inner().unwrap();
    assert!(failures.is_empty(), "{} of {} cases differ from Ansible: {failures:#?}", failures.len(), cases.len());
}
