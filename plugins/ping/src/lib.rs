//! `ping`: checks that the machine answers.

use playbox_sdk::{Result, Task, clock, fail};

playbox_sdk::modules! { ping => ping }

fn ping(task: &mut Task, arguments: arguments::Ping) -> Result {
    // Only a round trip shows that the connection is still alive.
    clock::now();
    if arguments.data == "crash" {
        // What Ansible says of a module that crashes, which is what this is for.
        fail!("Task failed: Module failed: boom");
    }
    task.set("ping", arguments.data);
    Ok(())
}
