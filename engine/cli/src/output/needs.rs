//! What a module asks for, in plain words.

use playbox::manifest::{Needs, Privilege, Reach, Scope};

/// One phrase for each need, to follow "it may".
pub fn describe(needs: &Needs) -> Vec<String> {
    let mut lines = Vec::new();
    for (scopes, verb, place) in [
        (&needs.read, "read", ""),
        (&needs.write, "change", ""),
        (&needs.controller_write, "change", ", on the controller"),
    ] {
        lines.extend(scopes.iter().map(|scope| format!("{verb} {}{place}", path(scope))));
    }
    lines.extend(needs.run.iter().map(|program| {
        format!("run {}, outside the sandbox: it can do anything that its user can", reach(program, "program"))
    }));
    lines.extend(needs.connect.iter().map(|address| format!("connect to {}", reach(address, "address"))));
    lines.extend(needs.env.iter().map(|name| format!("read the environment variable `{name}`")));
    lines.extend(needs.variables.iter().map(|name| format!("read the playbook's variable `{name}`")));
    lines.extend(needs.set_env.iter().map(|name| format!("set `{name}` for the programs that it runs")));
    lines.extend(
        needs
            .modules
            .iter()
            .map(|name| format!("run the module `{name}` with any arguments, and so do all that it can")),
    );
    lines.extend(needs.allow.iter().map(|allowed| privilege(*allowed).to_owned()));
    lines
}

fn path(scope: &Scope) -> String {
    let mut text = match (&scope.parameter, scope.path.as_str()) {
        (Some(parameter), "") => format!("the path that a task gives as `{parameter}`"),
        (Some(parameter), rest) => format!("the path that a task gives as `{parameter}`, with `{rest}` added"),
        (None, path) => format!("`{path}`"),
    };
    text.extend(scope.beside.iter().map(|other| format!(", counted from the folder of `{other}`")));
    text.extend(scope.tree.then_some(", and everything below it"));
    text.extend(scope.condition.iter().map(|switch| format!(", when `{switch}` is true")));
    text
}

fn reach(reach: &Reach, noun: &str) -> String {
    match reach {
        Reach::Any => format!("any {noun}"),
        Reach::Argument(parameter) => format!("the {noun} that a task gives as `{parameter}`"),
        Reach::Fixed(text) => format!("`{text}`"),
    }
}

fn privilege(privilege: Privilege) -> &'static str {
    match privilege {
        Privilege::OutsideLinks => "make symlinks that point anywhere",
        Privilege::HardLinks => "make hard links",
        Privilege::Devices => "make device files",
        Privilege::Setuid => "leave setuid and setgid files",
        Privilege::Facts => "set any fact, even one that overrides a variable of the playbook",
        Privilege::System => "read the machine's accounts, addresses and identity",
        Privilege::Connection => "give any shell text to the machine, outside the sandbox",
        Privilege::Relay => "run any program on the controller, the delegate and the host, outside the sandbox",
        Privilege::Redirects => "connect to wherever a server redirects it",
        Privilege::Kubernetes => "use your Kubernetes credentials, and reach their cluster",
        Privilege::Aws => "send AWS any request, signed with your credentials",
    }
}
