//! Picks the secrets out of what a vault holds: variables, a file in any format, or one string.

use playbox_value::yaml::{self, Node, Trust};
use playbox_value::{Source, Value};

use super::set::SecretSet;
use super::urls;

/// A larger vault is a file to be copied, not a value that a command could print.
const LARGEST_VAULT: usize = 1 << 20;
/// The same for one that is not text, such as a key store.
const LARGEST_BINARY: usize = 16 << 10;

pub fn note(plain: &[u8], secrets: &mut SecretSet) {
    if plain.len() > LARGEST_VAULT || plain.len() > LARGEST_BINARY && plain.contains(&0) {
        return;
    }
    let text = playbox_spelling::text(plain);
    let tree = parse(&text);
    tree.iter().for_each(|tree| note_values(tree, secrets));
    let is_name = |(key, _): &(Node, Node)| key.as_str().is_some_and(|name| !name.contains(['=', ' ', '\n']));
    let are_variables = tree.as_ref().and_then(Node::as_map).is_some_and(|entries| entries.iter().all(is_name));
    if !are_variables {
        note_file(&text, secrets);
    } else if !text.trim().contains('\n') {
        // A string of one line may only look like a file of variables.
        secrets.add(&text);
    }
}

/// YAML or JSON, if it is a list or a mapping.
fn parse(text: &str) -> Option<Node> {
    let tree = yaml::parse(&Source::secret("<vault>", text), Trust::Untrusted, &mut Vec::new());
    tree.ok().filter(|tree| tree.as_scalar().is_none())
}

fn note_values(node: &Node, secrets: &mut SecretSet) {
    node.as_map().into_iter().flatten().for_each(|(_, value)| note_values(value, secrets));
    node.as_list().into_iter().flatten().for_each(|item| note_values(item, secrets));
    match node.as_scalar() {
        None | Some(Value::None | Value::Bool(_) | Value::Vault(_)) => {}
        Some(Value::Bytes(bytes)) => secrets.add(&playbox_spelling::text(bytes)),
        Some(Value::Str(text) | Value::Template(text)) => note_string(text, secrets),
        Some(number) => {
            secrets.add(&number.to_string());
            // `0123` is read as 83, but a copy of the file has it as it was written.
            secrets.add(node.span.text());
        }
    }
}

fn note_string(text: &str, secrets: &mut SecretSet) {
    if text.starts_with(['{', '[']) && !text.starts_with("{{") {
        parse(text).iter().for_each(|tree| note_values(tree, secrets));
    }
    // What a template is rendered to keeps these.
    if text.trim().contains('\n') || text.contains("{{") {
        return note_file(text, secrets);
    }
    secrets.add(text);
    urls::credentials(text).for_each(|place| secrets.add(&text[place]));
}

/// A program that reads the file prints its values without their lines.
fn note_file(text: &str, secrets: &mut SecretSet) {
    secrets.add(text);
    let words = text.split(|c: char| c.is_whitespace() || "=:;,<>{}()\"'".contains(c));
    let urls = urls::credentials(text).map(|place| &text[place]);
    let parts = text.lines().flat_map(assigned).chain(urls).chain(words.filter(|word| looks_made_up(word)));
    parts.filter(|part| part.len() > 2 && !part.contains("{{")).for_each(|part| secrets.add(part));
}

/// The value in `NAME=value`, `export NAME="value"`, `name: value` or `password value`, in each way to read it.
fn assigned(line: &str) -> Vec<&str> {
    let words: Vec<_> = line.split_whitespace().collect();
    let named =
        words.windows(2).filter(|pair| pair[0].to_lowercase().contains("pass") && !pair[0].contains(['=', ':']));
    let mut values: Vec<_> = named.map(|pair| pair[1].trim_end_matches(';')).collect();
    if let Some((name, value)) = line.split_once(['=', ':']).filter(|(_, value)| !value.starts_with("//")) {
        let value = value.trim_start_matches('>').trim();
        let bare = value.split(" #").next().unwrap_or(value).trim_end_matches([' ', ';', ',']);
        let quoted = ['"', '\''].map(|quote| value.strip_prefix(quote)?.rsplit_once(quote).map(|(inside, _)| inside));
        if name.split_whitespace().count() <= 2 {
            values.extend(quoted.into_iter().flatten().next().map_or(vec![value, bare], |inside| vec![inside]));
        }
    }
    values
}

fn looks_made_up(word: &str) -> bool {
    word.len() >= 8 && word.contains(char::is_alphabetic) && word.contains(|c: char| c.is_ascii_digit())
}
