//! `ini_file`.

mod section;

use std::ops::Range;

use playbox_sdk::files::{Lines, Plan, TextFile, Wanted, Writing};
use playbox_sdk::{Result, Task, fail, spelling};

use arguments::{IniFile, IniFileSectionHasValues, IniFileState};
use section::{Section, Setting};

playbox_sdk::modules! { ini_file => ini_file }

fn ini_file(task: &mut Task, arguments: IniFile) -> Result {
    let present = arguments.state == IniFileState::Present;
    let mut values: Vec<&str> = Vec::new();
    for value in arguments.value.iter().chain(arguments.values.iter().flatten()) {
        values.extend((!values.contains(&value.as_str())).then_some(value.as_str()));
    }
    if present && values.is_empty() && !arguments.allow_no_value {
        fail!("Parameter 'value(s)' must be defined if state=present and allow_no_value=False.");
    }
    if arguments.section_has_values.as_ref().is_some_and(|conditions| !conditions.is_empty())
        && arguments.section.as_deref().is_none_or(str::is_empty)
    {
        fail!(parameter: "section_has_values", "section_has_values chooses among sections, and so needs `section`");
    }
    let writing = Writing {
        follow: arguments.follow,
        ..Writing::new(Wanted::new(&arguments.file_attributes)?, arguments.backup, None)?
    };
    let file = TextFile::open(task, &arguments.path, &writing.wanted, "utf-8", true)?;
    if !file.exists() && !arguments.create {
        task.set("rc", 257);
        fail!("Destination {} does not exist!", arguments.path);
    }

    let mut lines = file.lines();
    // Ansible begins a new file with a blank line.
    if lines.is_empty() && present {
        lines.push(b"");
    }
    let option = arguments.option.as_deref().filter(|option| !option.is_empty());
    let message = match (locate(&lines, &arguments), option) {
        (Some(range), Some(option)) => {
            let section = Section { lines: &mut lines, range, arguments: &arguments, option };
            if present { section.ensure(values) } else { section.remove(&values) }
        }
        (Some(range), None) if !present => {
            lines.splice(range, &[]);
            "section removed"
        }
        (None, _) if present => add_section(&mut lines, &arguments, option, &values),
        _ => "OK",
    };

    let content = lines.to_bytes();
    task.set("msg", if content == file.content { "OK" } else { message });
    task.set("diff", file.registered_diff(task, &content));
    task.set("path", arguments.path.as_str());
    if arguments.backup && content != file.content && !task.check {
        // A new file has none.
        task.set("backup_file", "");
    }
    let mut plan = Plan::about(task, &file.path, file.entry.as_ref());
    if file.exists() || present {
        file.plan(task, &mut plan, content, &writing)?;
    }
    plan.apply(task).map(drop)
}

/// The lines of the section, with its header.
fn locate(lines: &Lines, arguments: &IniFile) -> Option<Range<usize>> {
    let headers = lines.iter().enumerate().filter(|(_, line)| line.starts_with(b"[")).map(|(index, _)| index);
    let bounds: Vec<usize> = headers.chain([lines.len()]).collect();
    let Some(name) = arguments.section.as_deref().filter(|name| !name.is_empty()) else { return Some(0..bounds[0]) };
    let named = |header: &[u8]| {
        let rest = header[1..].trim_ascii_start().strip_prefix(&*spelling::bytes(name.trim()));
        rest.is_some_and(|rest| rest.trim_ascii_start().starts_with(b"]"))
    };
    let meets = |range: &Range<usize>, condition: &IniFileSectionHasValues| {
        let mut settings = range.clone().filter_map(|index| Setting::read(lines.get(index)?, &condition.option));
        let values = condition.all_values();
        settings.any(|setting| values.is_empty() || values.iter().any(|value| setting.value == *value))
    };
    bounds.windows(2).map(|pair| pair[0]..pair[1]).find(|range| {
        lines.get(range.start).is_some_and(named)
            && arguments.section_has_values.iter().flatten().all(|condition| meets(range, condition))
    })
}

fn add_section(lines: &mut Lines, arguments: &IniFile, option: Option<&str>, values: &[&str]) -> &'static str {
    let mut push = |line: &str| lines.push(&spelling::bytes(line));
    push(&format!("[{}]", arguments.section.as_deref().unwrap_or_default()));
    let mut add = |option: &str, values: &[&str]| {
        values.iter().for_each(|value| push(&arguments.assignment(option, value)));
        if values.is_empty() && arguments.allow_no_value {
            push(option);
        }
    };
    let mut values = values.to_vec();
    for condition in arguments.section_has_values.iter().flatten() {
        if Some(condition.option.as_str()) != option {
            add(&condition.option, &condition.all_values());
        } else if !arguments.exclusive {
            let missing: Vec<_> = condition.all_values().into_iter().filter(|value| !values.contains(value)).collect();
            values.extend(missing);
        }
    }
    let Some(option) = option else { return "only section added" };
    add(option, &values);
    "section and option added"
}

impl IniFile {
    fn assignment(&self, option: &str, value: &str) -> String {
        [option, if self.no_extra_spaces { "=" } else { " = " }, value].concat()
    }
}

impl IniFileSectionHasValues {
    fn all_values(&self) -> Vec<&str> {
        self.value.iter().chain(self.values.iter().flatten()).map(String::as_str).collect()
    }
}
