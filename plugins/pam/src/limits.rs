//! `pam_limits`.

use playbox_sdk::files::{Content, Plan, TextFile, Wanted, Writing, text_diff};
use playbox_sdk::{Result, Task, fail, spelling};

use crate::arguments::{PamLimits, PamLimitsLimitItem as Item};

pub fn pam_limits(task: &mut Task, arguments: PamLimits) -> Result {
    let PamLimits { domain, limit_type, limit_item, value, comment, dest, use_max, use_min, .. } = &arguments;
    if *use_max && *use_min {
        fail!("Cannot use use_min and use_max at the same time.");
    }
    let is_word = |text: &str| {
        !text.is_empty() && !text.contains(|character: char| character.is_whitespace() || character == '#')
    };
    if !is_word(domain) || comment.contains('\n') {
        fail!("`domain` must be one word, and `comment` one line");
    }
    let wanted = rank(*limit_item, value);
    if !is_word(value) || wanted.is_none() && *limit_item != Item::Chroot {
        fail!(parameter: "value", "`{value}` is not a value for {}. Refer to limits.conf(5)", limit_item.as_str());
    }
    let key = [domain, limit_type, limit_item.as_str()];
    let spell = |old_comment: &str| match if comment.is_empty() { old_comment } else { comment } {
        "" => format!("{}\t{value}", key.join("\t")),
        comment => format!("{}\t{value}\t#{comment}", key.join("\t")),
    };

    let file = TextFile::read(dest, &Wanted::default())?;
    let (mut lines, mut result) = (file.lines(), None);
    for (number, line) in file.lines().iter().map(spelling::text).enumerate() {
        let (rule, old_comment) = line.split_once('#').unwrap_or((&line, ""));
        let fields: Vec<_> = rule.split_whitespace().collect();
        let Some((old, _)) = fields.split_last().filter(|(_, start)| *start == key) else { continue };
        let ranks = rank(*limit_item, old).zip(wanted);
        if old == value || ranks.is_some_and(|(old, new)| *use_max && old >= new || *use_min && old <= new) {
            result = Some(line.to_string());
        } else {
            lines.set(number, &spelling::bytes(result.insert(spell(old_comment))));
        }
    }
    if result.is_none() {
        lines.push(&spelling::bytes(result.insert(spell(""))));
    }
    task.set("msg", result.unwrap_or_default() + "\n");

    let (content, mut plan) = (lines.to_bytes(), Plan::new(task));
    task.set("diff", text_diff(("", &spelling::text(&file.content)), ("", &spelling::text(&content))));
    if content != file.content {
        task.diff_bytes((dest, &file.content), (dest, &content));
        // As in Ansible, a link is replaced, and what it led to stays as it is.
        let writing = Writing { follow: false, ..Writing::new(Wanted::default(), arguments.backup, None)? };
        plan.write(dest, file.entry.as_ref(), Content::Bytes(content), &writing);
    }
    plan.apply(task).map(drop)
}

/// A valid value, as a number to compare.
fn rank(item: Item, value: &str) -> Option<i128> {
    match (item, value) {
        (Item::Nice | Item::Priority, _) => value.parse().ok().filter(|number| (-20..=19).contains(number)),
        (_, "unlimited" | "infinity" | "-1") => Some(i128::MAX),
        _ => value.parse::<u64>().ok().map(i128::from),
    }
}
