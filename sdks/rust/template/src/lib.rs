//! Keeps a greeting in a file.

use playbox_sdk::files::{TextFile, Writing};
use playbox_sdk::{Result, Task, fail, println, spelling};

playbox_sdk::modules! { example_module => run }

fn run(task: &mut Task, arguments: arguments::ExampleModule) -> Result {
    if arguments.name.is_empty() {
        fail!(parameter: "name", "The name is empty");
    }
    let greeting = format!("Hello, {}!", arguments.name);
    println!("greeting {}", arguments.name);

    // Saving takes care of check mode, `changed` and the diff.
    let writing = Writing { follow: true, ..Writing::default() };
    let content = spelling::into_bytes(format!("{greeting}\n"));
    TextFile::read(&arguments.path, &writing.wanted)?.save(task, content, &writing)?;
    task.set("greeting", greeting);
    Ok(())
}
