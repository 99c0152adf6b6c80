//! Which tasks `--tags` and `--skip-tags` select.

use super::Task;

/// The default selects every task that is not tagged `never`.
#[derive(Clone, Debug, Default)]
pub struct TagFilter {
    /// `--tags`. None stands for `all`.
    pub only: Vec<String>,
    /// `--skip-tags`.
    pub skip: Vec<String>,
}

impl TagFilter {
    /// Whether a task runs. Notified handlers run whatever their tags.
    pub fn selects(&self, task: &Task) -> bool {
        task.is_handler || self.selects_tags(&task.keywords.tags)
    }

    fn selects_tags(&self, tags: &[String]) -> bool {
        let has = |list: &[String], tag: &str| list.iter().any(|entry| entry == tag);
        let is_tagged = tags.iter().any(|tag| tag != "untagged");
        let named_in = |list: &[String]| match tags {
            [] => has(list, "untagged"),
            _ => tags.iter().any(|tag| has(list, tag)),
        };

        let by_wildcard = self.only.is_empty() || has(&self.only, "all") || (is_tagged && has(&self.only, "tagged"));
        let wanted = has(tags, "always") || named_in(&self.only) || (by_wildcard && !has(tags, "never"));
        let skipped = if has(&self.skip, "all") {
            !has(tags, "always") || has(&self.skip, "always")
        } else {
            named_in(&self.skip) || (is_tagged && has(&self.skip, "tagged"))
        };
        wanted && !skipped
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn special_tags_follow_their_own_rules() {
        let words = |text: &str| text.split_whitespace().map(String::from).collect::<Vec<_>>();
        for (only, skip, tags, expected) in [
            ("", "", "", true),
            ("", "", "never a", false),
            ("a", "", "never a", true),
            ("a", "", "always", true),
            ("a", "", "", false),
            ("untagged", "", "", true),
            ("untagged", "", "a", false),
            ("tagged", "", "a", true),
            ("tagged", "", "never", false),
            ("tagged", "", "", false),
            ("", "a", "always a", false),
            ("", "all", "always", true),
            ("", "all always", "always", false),
            ("", "tagged", "always", false),
            ("", "untagged", "", false),
        ] {
            let filter = TagFilter { only: words(only), skip: words(skip) };
            assert_eq!(filter.selects_tags(&words(tags)), expected, "-t {only:?} --skip-tags {skip:?} on {tags:?}");
        }
    }
}
