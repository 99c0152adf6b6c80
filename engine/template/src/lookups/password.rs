//! The `password` and `random_string` lookups.

use std::io::ErrorKind;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use playbox_value::{Args, Error, Result, Value, bail};

use super::options::{Options, each_term};
use super::system::playbook_folder;
use crate::filters::Scheme;
use crate::filters::random::Random;
use crate::jinja::Scope;

const LOWER: &str = "abcdefghijklmnopqrstuvwxyz";
const UPPER: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const DIGITS: &str = "0123456789";
const PUNCTUATION: &str = r##"!"#$%&'()*+,-./:;<=>?@[\]^_`{|}~"##;
const WHITESPACE: &str = " \t\n\r\x0b\x0c";

pub fn lookup(scope: &Scope, args: &Args) -> Result<Vec<Value>> {
    each_term(args, |term| {
        let (name, options) = read_term(term, Options::new(args))?;
        let scheme = options
            .get("encrypt")
            .filter(|name| name.is_truthy())
            .map(|name| Scheme::named(&name.to_str()))
            .transpose()?;
        let path = playbook_folder(scope)?.join(scope.controller().expand_home(name));
        let record = settle(scope, &path, &options, scheme)?;
        match scheme.zip(record.salt) {
            Some((scheme, salt)) => scheme
                .hash(&playbox_spelling::bytes(&record.password), &salt, None, record.ident.as_deref())
                .map(Value::from),
            None => Ok(record.password.into()),
        }
    })
}

/// The path may hold spaces: it runs up to the first option.
fn read_term(term: &str, keywords: Options) -> Result<(&str, Options)> {
    let options_start = term
        .match_indices(' ')
        .map(|(at, _)| at)
        .find(|&at| term[at + 1..].split(' ').next().is_some_and(|word| word.contains('=')));
    let (name, options) = term.split_at(options_start.unwrap_or(term.len()));
    match keywords.with_term(options, &["chars", "encrypt", "ident", "length", "seed"])? {
        (words, options) if words.is_empty() => Ok((name.trim_end(), options)),
        _ => bail!("only options may follow the first option"),
    }
}

/// What a password file holds: `password salt=... ident=...`.
#[derive(Clone, PartialEq)]
struct Record {
    password: String,
    salt: Option<String>,
    ident: Option<String>,
}

impl Record {
    fn parse(text: &str) -> Record {
        let split = |text: &str, mark| {
            text.rsplit_once(mark)
                .map_or((text.to_owned(), None), |(head, tail)| (head.to_owned(), Some(tail.to_owned())))
        };
        let (password, rest) = split(text.trim_end(), " salt=");
        let (salt, ident) = rest.map(|rest| split(&rest, " ident=")).unzip();
        Record { password, salt, ident: ident.flatten() }
    }

    fn text(&self) -> String {
        let field =
            |name, value: &Option<String>| value.as_ref().map(|value| format!(" {name}={value}")).unwrap_or_default();
        format!("{}{}{}\n", self.password, field("salt", &self.salt), field("ident", &self.ident))
    }
}

/// Reads the stored record, fills in what it lacks, and stores it if that changed it.
fn settle(scope: &Scope, path: &Path, options: &Options, scheme: Option<Scheme>) -> Result<Record> {
    if path == Path::new("/dev/null") {
        return complete(None, options, scheme);
    }
    let unwritable = |error| Error::io("cannot write", path.display(), &error);
    let mut lock = None;
    loop {
        let stored = match scope.controller().metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            _ => Some(Record::parse(scope.engine().read_source(path)?.text())),
        };
        let record = complete(stored.clone(), options, scheme)?;
        if stored.as_ref() == Some(&record) {
            return Ok(record);
        }
        // Hosts and runs that ask for the same new password at once must all get the one that is stored.
        if lock.is_none() {
            lock = Some(scope.controller().lock_for_writing(path).map_err(unwritable)?);
            continue;
        }
        if stored.is_some() && scope.controller().read(path).is_ok_and(playbox_value::vault::is_encrypted) {
            bail!("{} is a vault, so a salt cannot be added to it", path.display());
        }
        scope.controller().write(path, &playbox_spelling::bytes(&record.text()), 0o600).map_err(unwritable)?;
        return Ok(record);
    }
}

fn complete(stored: Option<Record>, options: &Options, scheme: Option<Scheme>) -> Result<Record> {
    let mut record =
        stored.map_or_else(|| generate(options).map(|password| Record { password, salt: None, ident: None }), Ok)?;
    if let Some(scheme) = scheme.filter(|_| record.salt.is_none()) {
        record.salt = Some(scheme.random_salt(usize::MAX)?);
    }
    match (&record.ident, options.get("ident").filter(|ident| ident.is_truthy()).map(Value::to_string)) {
        (Some(stored), Some(asked)) if *stored != asked => {
            bail!("the file has ident={stored}, but {asked} was asked for")
        }
        (None, asked) if scheme == Some(Scheme::Bcrypt) => record.ident = asked.or(Some("2b".into())),
        _ => {}
    }
    Ok(record)
}

fn generate(options: &Options) -> Result<String> {
    let sets: Vec<String> = match options.get("chars") {
        None => ["ascii_letters", "digits", ".,:-_"].map(Into::into).into(),
        Some(Value::List(sets)) => sets.iter().map(Value::to_string).collect(),
        // Two commas stand for a comma.
        Some(sets) => sets
            .to_str()
            .contains(",,")
            .then_some(",")
            .into_iter()
            .chain(sets.to_str().split(','))
            .map(Into::into)
            .collect(),
    };
    let characters = |set: &String| match set.as_str() {
        "ascii_lowercase" => LOWER.into(),
        "ascii_uppercase" => UPPER.into(),
        "ascii_letters" => [LOWER, UPPER].concat(),
        "digits" => DIGITS.into(),
        "hexdigits" => [DIGITS, "abcdefABCDEF"].concat(),
        "octdigits" => DIGITS[..8].into(),
        "punctuation" => PUNCTUATION.into(),
        "whitespace" => WHITESPACE.into(),
        "printable" => [DIGITS, LOWER, UPPER, PUNCTUATION, WHITESPACE].concat(),
        literal => literal.to_owned(),
    };
    let alphabet: Vec<char> =
        sets.iter().map(characters).collect::<String>().replace(['"', '\''], "").chars().collect();
    generator(options)?.text(&alphabet, options.count("length", 20)?)
}

fn generator(options: &Options) -> Result<Random> {
    Random::new(options.get("seed").map(|seed| Value::from(seed.to_str())).as_ref())
}

pub fn random_string(_: &Scope, args: &Args) -> Result<Vec<Value>> {
    let options = Options::new(args);
    let (mut random, length) = (generator(&options)?, options.count("length", 8)?);
    let similar = if options.flag("ignore_similar_chars", false) {
        options.text("similar_chars", "il1LoO0")
    } else {
        String::new()
    };
    let distinct = |set: &str| set.chars().filter(|&character| !similar.contains(character)).collect::<Vec<_>>();
    let special = Some(options.text("override_special", ""))
        .filter(|set| !set.is_empty())
        .map_or_else(|| distinct(PUNCTUATION), |set| set.chars().collect());
    let [upper, lower, digits] = [UPPER, LOWER, DIGITS].map(distinct);

    let mut text = String::new();
    let mut alphabet: Vec<char> = options.text("override_all", "").chars().collect();
    if alphabet.is_empty() {
        for (name, set) in
            [("min_numeric", &digits), ("min_lower", &lower), ("min_upper", &upper), ("min_special", &special)]
        {
            text += &random.text(set, options.count(name, 0)?)?;
        }
        let sets = [("upper", upper), ("lower", lower), ("numbers", digits), ("special", special)];
        alphabet = sets.into_iter().filter(|(name, _)| options.flag(name, true)).flat_map(|(_, set)| set).collect();
    }
    text += &random.text(&alphabet, length.saturating_sub(text.chars().count()))?;
    let mut characters: Vec<char> = text.chars().collect();
    if options.get("seed").is_none() {
        random.shuffle(&mut characters)?;
    }
    let text = String::from_iter(characters);
    Ok(vec![if options.flag("base64", false) { BASE64_STANDARD.encode(text).into() } else { text.into() }])
}
