//! `playbox plan`: the order of a run, as a tree or as JSON.

use playbox::analysis::outline::{Kind, Node, Outline, PlayOutline};
use playbox::{Options, Result};
use serde_json::{Value as Json, json};

use super::run;
use crate::output::place;
use crate::terminal::Terminal;

#[derive(clap::Args)]
#[group(id = "planning")]
pub struct Arguments {
    /// Short for --output json
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    run: run::Arguments,
}

pub fn run(Arguments { json, run: arguments }: Arguments, terminal: &Terminal) -> Result<u8> {
    let mut setup = terminal.setup()?;
    arguments.apply(setup.settings());
    let mut project = setup.open(Options { only_looks: true, ..arguments.options() })?;
    let playbooks = project.read()?;
    // The order is worth seeing even of a run that would be refused.
    let verdict = project.refuse_faults(&playbooks, arguments.purpose());
    let outline = project.plan(&playbooks)?;
    terminal.printer.print(&if json || arguments.wants_json() {
        format!("{:#}", report(&outline))
    } else {
        tree(&outline)
    });
    verdict.map(|()| 0)
}

fn tree(Outline { plays, capabilities }: &Outline) -> String {
    let mut lines = Vec::new();
    for PlayOutline { name, span, remarks, batches, steps, .. } in plays {
        lines.push(labelled(format!("play {name} ({})", place(span)), remarks));
        let rail = if steps.is_empty() { " " } else { "│" };
        match &batches[..] {
            [] => lines.push(format!("{rail}  no hosts")),
            [hosts] => lines.push(format!("{rail}  hosts: {}", hosts.join(", "))),
            _ => {
                lines.extend(
                    (1..).zip(batches).map(|(number, hosts)| format!("{rail}  batch {number}: {}", hosts.join(", "))),
                );
                lines.push(format!("{rail}  each batch, in turn:"));
            }
        }
        branches(steps, "", &mut lines);
        lines.push(String::new());
    }
    lines.push(if capabilities.is_empty() { "capabilities: none" } else { "capabilities" }.into());
    for ((capability, scope), modules) in capabilities {
        let modules = Vec::from_iter(modules.iter().map(String::as_str)).join(", ");
        lines.push(format!("  {capability} {scope}: {modules}"));
    }
    lines.join("\n")
}

fn branches(nodes: &[Node], rails: &str, lines: &mut Vec<String>) {
    for (index, node) in nodes.iter().enumerate() {
        let (joint, rail) = if index + 1 == nodes.len() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
        let title = match (node.kind, &node.module) {
            (Kind::Role, _) => format!("role {}", node.name),
            (_, Some(module)) if module.starts_with("meta: ") && node.name.ends_with("meta") => module.clone(),
            (_, Some(module)) if !node.name.ends_with(module) => format!("{} ({module})", node.name),
            _ => node.name.clone(),
        };
        lines.push(format!("{rails}{joint}{}", labelled(title, &node.remarks)));
        branches(&node.children, &format!("{rails}{rail}"), lines);
    }
}

fn labelled(title: String, remarks: &[String]) -> String {
    let line = if remarks.is_empty() { title } else { format!("{title} [{}]", remarks.join("; ")) };
    line.trim_end().replace('\n', " ")
}

fn report(Outline { plays, capabilities }: &Outline) -> Json {
    let play = |play: &PlayOutline| {
        json!({
            "name": play.name,
            "place": place(&play.span),
            "remarks": play.remarks,
            "batches": play.batches,
            "hosts_may_change": play.hosts_may_change,
            "steps": steps(&play.steps),
        })
    };
    let capabilities = capabilities
        .iter()
        .map(|((name, scope), modules)| json!({"capability": name, "scope": scope, "modules": modules}));
    json!({"plays": Json::from_iter(plays.iter().map(play)), "capabilities": Json::from_iter(capabilities)})
}

fn steps(nodes: &[Node]) -> Json {
    let step = |node: &Node| {
        json!({
            "kind": format!("{:?}", node.kind).to_lowercase(),
            "name": node.name,
            "module": node.module,
            "place": node.span.as_ref().map(place),
            "remarks": node.remarks,
            "certain": node.is_certain,
            "steps": steps(&node.children),
        })
    };
    nodes.iter().map(step).collect()
}
