//! `apt_repository`, `deb822_repository` and `yum_repository`: where package managers look.

mod deb822;
mod one_line;
mod ppa;
mod yum;

use playbox_sdk::arguments::{FromArguments, FromValue, take};
use playbox_sdk::files::{Change, Plan, TextFile};
use playbox_sdk::{Map, Result, Task, Value};

playbox_sdk::modules! {
    apt_repository => one_line::apt_repository,
    deb822_repository => deb822::deb822_repository,
    yum_repository => yum::yum_repository,
}

/// Arguments that are mostly copied into a file, each under its own name.
struct Options(Map);

impl FromArguments for Options {
    fn take(values: &mut Map) -> Result<Self> {
        Ok(Self(std::mem::take(values)))
    }
}

impl Options {
    /// Takes out an argument that is not for the file.
    fn take<T: FromValue>(&mut self, name: &str) -> Result<T> {
        take(&mut self.0, name)
    }

    /// The rest, sorted by name, as text. `separator` gives what goes between the elements of each list.
    fn spell(self, [no, yes]: [&str; 2], separator: fn(&str) -> &'static str) -> Vec<(String, String)> {
        let spell = |(name, value): (String, Value)| {
            let text = match value {
                Value::String(text) => text,
                Value::Bool(value) => if value { yes } else { no }.to_owned(),
                Value::Array(words) => {
                    words.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(separator(&name))
                }
                other => other.to_string(),
            };
            (name, text)
        };
        let mut options: Vec<_> = self.0.into_iter().map(spell).collect();
        options.sort_unstable();
        options
    }
}

fn remove(task: &mut Task, plan: &mut Plan, file: &TextFile) {
    if file.exists() {
        task.diff_bytes((&file.path, &file.content), ("/dev/null", b""));
        plan.push(Change::Remove(file.path.clone()));
    }
}
