//! Reading predicates, values and properties.

use super::{
    At, Form, Read,
    at::{CONVERT, Entry},
    comparison_key, junction_key, pattern_keys,
    tree::Kind,
};
use crate::{
    Predicate, Prop, Properties, Value,
    model::{Check, Comparison, Junction, Pattern},
};

const NODES: &[&str] = &[
    "propEq",
    "propNeq",
    "propGt",
    "propGte",
    "propLt",
    "propLte",
    "propExists",
    "propIn",
    "propMatches",
    "propStartsWith",
    "propContains",
    "and",
    "or",
    "not",
];

impl Form for Predicate {
    fn read(at: At<'_>) -> Read<Self> {
        match (at.node.as_bool(), at.spelling()) {
            (Some(true), _) | (_, Some("true")) => return Ok(Self::always()),
            (Some(false), _) | (_, Some("false")) => return Ok(Self::never()),
            (None, Some(text)) => return at.parse(text),
            (None, None) => {}
        }
        let help = "write `true`, text such as `status_code == 503`, or a map with one key, such as `propEq`";
        let entry = at.sole_entry("a predicate", help)?;
        let junction =
            [Junction::And, Junction::Or].into_iter().find(|it| junction_key(*it) == entry.name);
        let predicate = match junction {
            Some(junction) => join(junction, entry.value)?,
            None if entry.name == "not" => !entry.value.read::<Self>()?,
            None => test(&entry)?,
        };
        predicate.validate().map(|()| predicate).map_err(|fault| entry.key.fault(fault))
    }
}

fn join(junction: Junction, list: At<'_>) -> Read<Predicate> {
    let help = "list two or more";
    let mut parts = list.items().ok_or_else(|| list.expected("a list of predicates", help))?;
    let (count @ 2.., Some(first)) = (parts.len(), parts.next()) else {
        return Err(list.problem("there are fewer than two predicates to join", help));
    };
    if count > 2 {
        list.beyond_golem("a list of more than two predicates", CONVERT)?;
    }
    let mut joined: Predicate = first.read()?;
    for part in parts {
        joined = joined.join(junction, part.read()?);
        joined.validate().map_err(|fault| part.fault(fault))?;
    }
    Ok(joined)
}

/// Apart from the recursion, whose frames it would swell.
#[inline(never)]
fn test(entry: &Entry<'_>) -> Read<Predicate> {
    let body = entry.value;
    let comparison = Comparison::ALL.into_iter().find(|it| comparison_key(*it) == entry.name);
    let pattern = Pattern::ALL.into_iter().find(|it| pattern_keys(*it)[0] == entry.name);
    let (property, check) = match (entry.name, comparison, pattern) {
        (_, Some(comparison), _) => {
            let [property, value] = body.fields(["property", "value"])?;
            (property, Check::Compare(comparison, value.read()?))
        }
        (_, _, Some(pattern)) => {
            let [property, text] = body.fields(["property", pattern_keys(pattern)[1]])?;
            (property, Check::Text(pattern, text.text()?.to_owned().into()))
        }
        ("propIn", ..) => {
            let [property, values] = body.fields(["property", "values"])?;
            let not_a_list = || values.expected("a list", "write one such as `[502, 503]`");
            let values = values.items().ok_or_else(not_a_list)?;
            (property, Check::OneOf(values.map(At::read).collect::<Read<_>>()?))
        }
        ("propExists", ..) => match body.node.kind {
            Kind::Map(_) => (body.fields(["property"])?[0], Check::Exists),
            _ => (body, Check::Exists),
        },
        _ => return Err(entry.unknown("predicate", NODES)),
    };
    Ok(Prop::new(property.text()?).check(check))
}

impl Form for Value<'_> {
    fn read(at: At<'_>) -> Read<Self> {
        let integer = |at: At<'_>| {
            let help = "a value is text, a bool or a 64-bit integer; put text in quotes";
            at.number("an integer", help).map(Self::Integer)
        };
        let text = |at: At<'_>| Ok(at.text()?.to_owned().into());
        match at.node.as_bool() {
            Some(flag) => return Ok(flag.into()),
            None if at.is_bare_number() => return integer(at),
            None if at.spelling().is_some() => return text(at),
            None => {}
        }
        let entry = at.sole_entry("a value", "write text, an integer or a bool")?;
        let not_a_bool = || entry.value.expected("a bool", "write `true` or `false`, unquoted");
        match entry.name {
            "text" => text(entry.value),
            "integer" => integer(entry.value),
            "boolean" => entry.value.node.as_bool().map(Self::from).ok_or_else(not_a_bool),
            _ => Err(entry.unknown("type", &["text", "integer", "boolean"])),
        }
    }
}

impl Form for Properties {
    fn read(at: At<'_>) -> Read<Self> {
        let help = "give each property's name and value, such as `status-code` and `503`";
        let entries = at.entries().ok_or_else(|| at.expected("a map of properties", help))?;
        // A null is a property that the failure does not have.
        entries
            .filter(|entry| !entry.as_ref().is_ok_and(|entry| entry.value.node.is_null()))
            .map(|entry| entry.and_then(|entry| Ok((entry.name, entry.value.read::<Value>()?))))
            .collect()
    }
}
