//! Jinja's filters for HTML and XML.

use std::collections::BTreeSet;

use playbox_value::{Args, Result, Text, Value, bail};

use crate::jinja::markup::{escape, escape_once};
use crate::jinja::support::{compile, count_or, dictionary, flag, given, simple, string, string_or};
use crate::jinja::{Library, Scope, is_space};

pub fn register(library: &mut Library) {
    for name in ["escape", "e"] {
        simple(library, name, |input| Ok(Text::markup(escape_once(input))));
    }
    simple(library, "forceescape", |input| Ok(Text::markup(escape(&input.to_str()))));
    simple(library, "safe", |input| Ok(Text::markup(input.to_str().into_owned())));
    simple(library, "striptags", |input| {
        let text = compile(r"(?s)<!--.*?-->", None, None)?.substitute(&input.to_str(), "", 0)?.0;
        let text = compile("<[^>]*>", None, None)?.substitute(&text, "", 0)?.0;
        let words: Vec<_> = text.split(is_space).filter(|word| !word.is_empty()).collect();
        Ok(html_escape::decode_html_entities(&words.join(" ")).into_owned())
    });
    library.filter("xmlattr", attributes);
    library.filter("urlize", urlize);
}

fn attributes(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [leading_space] = args.bind(["autospace"])?;
    let mut text = String::new();
    for (name, value) in dictionary(input)?.iter().filter(|(_, value)| !value.is_none()) {
        if string(name)?.contains(|next: char| next.is_ascii_whitespace() || "/>=".contains(next)) {
            bail!("{name:?} cannot be the name of an attribute");
        }
        text += &format!(" {}=\"{}\"", escape_once(name), escape_once(value));
    }
    Ok(text.strip_prefix(' ').filter(|_| !flag(leading_space, true)).unwrap_or(&text).into())
}

const WEB_ADDRESS: &str = r"(?ix)
    (?: (?: https?:// | www\. ) (?: [\w%-]+\. )* (?: [a-z]{2,63} | xn--[\w%]{2,59} )
      | (?: [\w%-]{2,63}\. )+ (?: com | net | int | edu | gov | org | info | mil )
      | https?:// (?: \d{1,3} (?: \.\d{1,3} ){3} | \[ (?: [\da-f]{0,4}: ){2} (?: [\da-f]{0,4}:? ){1,6} \] ) )
    (?: :\d{1,5} )? (?: [/?\#]\S* )?";
const MAIL_ADDRESS: &str = r"\S+@\w[\w.-]*\.\w+";

fn urlize(_: &Scope, input: &Value, args: &Args) -> Result<Value> {
    let [limit, no_follow, target, relations, schemes] =
        args.bind(["trim_url_limit", "nofollow", "target", "rel", "extra_schemes"])?;
    let mut relations: BTreeSet<_> = string_or(relations, "")?.split_whitespace().chain(["noopener"]).collect();
    relations.extend(flag(no_follow, false).then_some("nofollow"));
    let mut attributes = format!(" rel=\"{}\"", escape(&Vec::from_iter(relations).join(" ")));
    if let Some(target) = target.filter(|target| target.is_truthy()) {
        attributes += &format!(" target=\"{}\"", escape_once(target));
    }
    let (limit, schemes) =
        (count_or(limit, usize::MAX)?, given(schemes).map(Value::iterate).transpose()?.unwrap_or_default());
    let is = |pattern, word: &str| -> Result<bool> { Ok(compile(pattern, None, None)?.match_whole(word)?.is_some()) };
    let link = |word: &str| -> Result<String> {
        let mail = word
            .strip_prefix("mailto:")
            .or(Some(word).filter(|word| !word.contains(':') && !word.starts_with(['@']) && !word.starts_with("www.")));
        Ok(if is(WEB_ADDRESS, word)? {
            let scheme = if word.starts_with("http://") || word.starts_with("https://") { "" } else { "https://" };
            let label =
                word.char_indices().nth(limit).map_or_else(|| word.to_owned(), |(at, _)| format!("{}...", &word[..at]));
            format!("<a href=\"{scheme}{word}\"{attributes}>{label}</a>")
        } else if let Some(mail) = mail
            && is(MAIL_ADDRESS, mail)?
        {
            format!("<a href=\"mailto:{mail}\">{mail}</a>")
        } else if schemes.iter().filter_map(Value::as_str).any(|scheme| word != scheme && word.starts_with(scheme)) {
            format!("<a href=\"{word}\"{attributes}>{word}</a>")
        } else {
            word.to_owned()
        })
    };
    let mut output = String::new();
    for piece in escape_once(input).split_inclusive(char::is_whitespace) {
        let (start, end) = without_punctuation(piece.trim_end());
        output.extend([&piece[..start], &link(&piece[start..end])?, &piece[end..]]);
    }
    Ok(output.into())
}

/// Where an escaped word starts and ends. It keeps the closing brackets that it opened.
fn without_punctuation(word: &str) -> (usize, usize) {
    let mut rest = word;
    while let Some(shorter) = ["(", "&lt;"].iter().find_map(|mark| rest.strip_prefix(mark)) {
        rest = shorter;
    }
    let start = word.len() - rest.len();
    while let Some(shorter) = [")", ".", ",", "&gt;"].iter().find_map(|mark| rest.strip_suffix(mark)) {
        rest = shorter;
    }
    let mut end = start + rest.len();
    for (open, close) in [("(", ")"), ("&lt;", "&gt;")] {
        let opened = word[start..end].matches(open).count();
        if opened > word[start..end].matches(close).count() {
            end += word[end..].match_indices(close).take(opened).last().map_or(0, |(at, _)| at + close.len());
        }
    }
    (start, end)
}
