//! Walking a tree, with errors that give the place, the path and the way to mend it.
//!
//! The tree may have been YAML, JSON or TOML, so advice is in words that fit them all.

use super::{
    Form,
    tree::{Kind, Node, Place},
};
use crate::{
    Fault, ParseError,
    syntax::{abridge, parse_duration, suggest},
};
use std::{fmt, str::FromStr, time::Duration};

/// Which spellings are accepted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// Golem's and ours.
    #[default]
    Any,
    /// Only those that Golem reads.
    Golem,
}

/// What is wrong at one place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Problem {
    pub place: Place,
    pub path: String,
    /// The message, and on later lines the help.
    pub text: String,
}

pub(crate) type Read<T> = Result<T, Problem>;

impl Problem {
    pub fn new(place: Place, message: impl fmt::Display, help: impl fmt::Display) -> Self {
        Self { place, path: String::new(), text: format!("{message}\nhelp: {help}") }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.as_str() {
            "" => f.write_str(&self.text),
            path => write!(f, "{path}: {}", self.text),
        }
    }
}

/// A node, and the way to it.
#[derive(Clone, Copy)]
pub(crate) struct At<'a> {
    pub node: &'a Node<'a>,
    pub dialect: Dialect,
    way: Option<(&'a At<'a>, PathStep<'a>)>,
}

#[derive(Clone, Copy)]
enum PathStep<'a> {
    Key(&'a str),
    Index(usize),
}

/// One entry of a map.
pub(crate) struct Entry<'a> {
    pub name: &'a str,
    pub key: At<'a>,
    pub value: At<'a>,
}

/// Errors.
impl<'a> At<'a> {
    pub fn root(node: &'a Node<'a>, dialect: Dialect) -> Self {
        Self { node, dialect, way: None }
    }

    fn path(&self) -> String {
        let Some((parent, step)) = self.way else { return String::new() };
        let path = parent.path();
        let dot = if path.is_empty() { "" } else { "." };
        let is_plain = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
        match step {
            PathStep::Index(index) => format!("{path}[{index}]"),
            PathStep::Key(key) if key.chars().all(is_plain) && !key.is_empty() => {
                format!("{path}{dot}{}", abridge(key, 60))
            }
            PathStep::Key(key) => format!("{path}{dot}{:?}", abridge(key, 60)),
        }
    }

    pub fn problem(&self, message: impl fmt::Display, help: impl fmt::Display) -> Problem {
        Problem { path: self.path(), ..Problem::new(self.node.place, message, help) }
    }

    /// A problem that is rendered already, and lies `offset` bytes into this scalar.
    pub fn problem_within(&self, offset: usize, text: String) -> Problem {
        let mut place = self.node.place;
        if let Some(scalar) = self.node.as_scalar()
            && let (Some(inset), Some(before)) = (scalar.inset, scalar.text.get(..offset))
        {
            place.column += u32::from(inset) + before.chars().count() as u32;
        }
        Problem { place, path: self.path(), text }
    }

    pub fn expected(&self, what: &str, help: impl fmt::Display) -> Problem {
        let found = match &self.node.kind {
            _ if self.node.is_null() => "nothing".into(),
            Kind::Scalar(scalar) => quote(&scalar.text),
            Kind::List(_) => "a list".into(),
            Kind::Map(_) => "a map".into(),
            #[cfg(feature = "manifest")]
            Kind::Tagged => {
                let message = format!("expected {what}, found a YAML tag");
                return self.problem(message, "put text that starts with `!` in quotes");
            }
        };
        self.problem(format_args!("expected {what}, found {found}"), help)
    }

    pub fn fault(&self, fault: Fault) -> Problem {
        let help = match fault {
            Fault::Factor | Fault::NoGrowth => "write a factor such as `2`",
            Fault::FactorRange => "write them as in `minFactor: 1.5` and `maxFactor: 2.5`",
            Fault::Jitter => "write a factor such as `0.15`",
            Fault::ClampOrder => "swap `minDelay` and `maxDelay`",
            Fault::JitterOrder => "swap `minFactor` and `maxFactor`",
            Fault::ZeroBase => "make `baseDelay` a short wait, such as `100ms`",
            Fault::CapOrder => "swap `baseDelay` and `maxDelay`",
            Fault::EmptySet => "list at least one value",
            Fault::EmptyName => "give it one",
            Fault::Glob => crate::model::glob::ADVICE,
            _ => "simplify it, or split it into several rules",
        };
        self.problem(fault, help)
    }

    /// Refuses one of our own spellings where only Golem's are wanted.
    pub fn beyond_golem(&self, what: &str, help: &str) -> Read<()> {
        match self.dialect {
            Dialect::Any => Ok(()),
            Dialect::Golem => Err(self.problem(format_args!("Golem cannot read {what}"), help)),
        }
    }
}

impl Entry<'_> {
    pub fn unknown(&self, what: &str, known: &[&str]) -> Problem {
        let help = suggest(self.name, known);
        self.key.problem(format_args!("unknown {what} {}", quote(self.name)), help)
    }
}

pub(crate) const CONVERT: &str = "`retry-policy convert --format yaml` writes Golem's form";

/// Users' text in a message: short, and on one line.
pub(crate) fn quote(text: &str) -> String {
    format!("`{}`", abridge(text, 60).replace(char::is_control, " "))
}

/// Maps and lists.
impl At<'_> {
    fn child<'c>(&'c self, step: PathStep<'c>, node: &'c Node<'c>) -> At<'c> {
        At { node, dialect: self.dialect, way: Some((self, step)) }
    }

    pub fn items(&self) -> Option<impl ExactSizeIterator<Item = At<'_>>> {
        let Kind::List(items) = &self.node.kind else { return None };
        Some(items.iter().enumerate().map(|(index, item)| self.child(PathStep::Index(index), item)))
    }

    pub fn entries(&self) -> Option<impl ExactSizeIterator<Item = Read<Entry<'_>>>> {
        let Kind::Map(entries) = &self.node.kind else { return None };
        Some(entries.iter().map(|(key, value)| {
            let not_text = || At { node: key, ..*self }.expected("a key", "write it as text");
            let name = &*key.as_scalar().ok_or_else(not_text)?.text;
            let step = PathStep::Key(name);
            Ok(Entry { name, key: self.child(step, key), value: self.child(step, value) })
        }))
    }

    /// The only entry of a map such as `{ periodic: 1s }`.
    pub fn sole_entry(&self, what: &str, help: &str) -> Read<Entry<'_>> {
        let mut entries = self.entries().ok_or_else(|| self.expected(what, help))?;
        let first = entries.next().ok_or_else(|| self.problem("the map is empty", help))??;
        let Some(second) = entries.next().transpose()? else { return Ok(first) };
        let (first, name) = (quote(first.name), quote(second.name));
        Err(second.key.problem(
            format_args!("{what} has one key, and {name} is a second"),
            format_args!("nest it under {first}, or remove one of them"),
        ))
    }

    /// The values of those of `keys` that the map has. Each may be spelt in snake case too.
    pub fn optional_fields<const N: usize>(&self, keys: [&str; N]) -> Read<[Option<At<'_>>; N]> {
        let not_a_map = || self.expected("a map", format_args!("give `{}`", keys.join("`, `")));
        let mut fields = [None; N];
        for entry in self.entries().ok_or_else(not_a_map)? {
            let entry = entry?;
            let Some(index) = keys.iter().position(|key| is_spelling_of(key, entry.name)) else {
                return Err(entry.unknown("key", &keys));
            };
            if fields[index].replace(entry.value).is_some() {
                let message = format!("duplicate key `{}`", keys[index]);
                return Err(entry.key.problem(message, "remove one of them"));
            }
        }
        Ok(fields)
    }

    /// The values of a map that has exactly these keys.
    pub fn fields<const N: usize>(&self, keys: [&str; N]) -> Read<[At<'_>; N]> {
        let fields = self.optional_fields(keys)?;
        match fields.iter().position(Option::is_none) {
            None => Ok(fields.map(|field| field.unwrap_or(*self))),
            Some(index) => Err(self.problem(
                format_args!("the key `{}` is missing", keys[index]),
                format_args!("give `{}`", keys.join("`, `")),
            )),
        }
    }
}

fn is_spelling_of(camel_case: &str, name: &str) -> bool {
    let snake = |c: char| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase());
    camel_case == name || name.contains('_') && camel_case.chars().flat_map(snake).eq(name.chars())
}

/// Scalars.
impl<'a> At<'a> {
    pub fn read<T: Form>(self) -> Read<T> {
        T::read(self)
    }

    /// The spelling of any scalar but null.
    pub fn spelling(&self) -> Option<&'a str> {
        self.node.as_scalar().filter(|_| !self.node.is_null()).map(|scalar| &*scalar.text)
    }

    pub fn text(&self) -> Read<&'a str> {
        let text = self.spelling().ok_or_else(|| self.expected("text", "put it in quotes"))?;
        if self.node.as_bool().is_some() || self.is_bare_number() {
            self.beyond_golem("a number or a bool as text", "put it in quotes")?;
        }
        Ok(text)
    }

    /// Digits after a zero are text, as on Golem, which keeps a SQLSTATE such as `08006` whole.
    pub fn is_bare_number(&self) -> bool {
        let Some(text) = self.node.as_bare() else { return false };
        let digits = text.trim_start_matches(['+', '-']);
        match digits.as_bytes() {
            [b'0', b'0'..=b'9', ..] => false,
            [b'0'..=b'9' | b'.', ..] => text.parse::<f64>().is_ok(),
            _ => false,
        }
    }

    pub fn number<T: FromStr>(&self, what: &str, help: &str) -> Read<T> {
        let parse = |text: &str| text.trim().parse().ok();
        // Some programs write every number with a point.
        let whole =
            || parse(self.spelling()?.strip_suffix(".0").filter(|_| self.dialect == Dialect::Any)?);
        let number = self.spelling().and_then(parse).or_else(whole);
        let number = number.ok_or_else(|| self.expected(what, help))?;
        if !self.is_bare_number() {
            self.beyond_golem("this as a number", "remove the quotes, and any leading zero")?;
        }
        Ok(number)
    }

    pub fn count(&self) -> Read<u32> {
        self.number("a whole number", "write one from 0 to 4294967295")
    }

    pub fn duration(&self) -> Read<Duration> {
        let duration = self.exact_duration()?;
        if self.dialect == Dialect::Golem && !duration.subsec_nanos().is_multiple_of(1_000_000) {
            let message = format!("Golem would deploy this as {}ms", duration.as_millis());
            return Err(self.problem(message, format_args!("use whole milliseconds; {CONVERT}")));
        }
        Ok(duration)
    }

    fn exact_duration(&self) -> Read<Duration> {
        if let Kind::Map(_) = self.node.kind {
            let [secs, nanos] = self.fields(["secs", "nanos"])?;
            let secs: u64 = secs.number("a whole number", "write the seconds, such as `1`")?;
            let nanos = u128::from(secs) * 1_000_000_000 + u128::from(nanos.count()?);
            let too_long = |_| self.problem("the duration is out of range", "use up to 584 years");
            return u64::try_from(nanos).map(Duration::from_nanos).map_err(too_long);
        }
        let not_text = || self.expected("a duration", "write one such as `200ms` or `1m 30s`");
        let text = self.spelling().ok_or_else(not_text)?;
        let duration = parse_duration(text).map_err(|it| self.problem(it.message, it.help))?;
        if self.dialect == Dialect::Golem
            && (self.is_bare_number() || humantime::parse_duration(text) != Ok(duration))
        {
            self.beyond_golem("this duration", CONVERT)?;
        }
        Ok(duration)
    }

    /// Reads `text`, which is this scalar's, in the text syntax.
    pub fn parse<T: FromStr<Err = ParseError>>(&self, text: &str) -> Read<T> {
        let place = |error: ParseError| self.problem_within(error.span().start, error.to_string());
        let value = text.parse().map_err(place)?;
        self.beyond_golem("the text syntax", CONVERT).map(|()| value)
    }
}
