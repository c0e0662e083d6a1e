//! YAML or JSON text to trees, with aliases and merge keys resolved and within limits.

use super::MAX_BYTES;
use crate::{
    Fault,
    form::{
        Problem, Read,
        tree::{Kind, MAX_LEVELS, MAX_VALUES, Node, Place, Scalar, TOO_MANY_VALUES},
    },
};
use granit_parser::{ErrorKind, Event, Marker, Parser, ScanError, Span, StrInput, Tag};
use std::collections::{HashMap, HashSet};

const MAX_ANCHORS: usize = 100_000;

/// How much of the limits is spent. A manifest shares them with its included files.
#[derive(Clone, Copy, Default)]
pub(super) struct Spent {
    extent: Extent,
    anchors: usize,
}

pub(super) struct Parsed<'t> {
    pub documents: Vec<Node<'t>>,
    /// Where each `<<` stood.
    pub merge_keys: Vec<Place>,
    pub spent: Spent,
}

/// The tree of each document in `text`.
pub(super) fn documents(text: &str) -> Read<Vec<Node<'_>>> {
    parse(text, Spent::default()).map(|parsed| parsed.documents)
}

/// [`documents`], within what earlier files have left of the limits.
pub(super) fn parse(text: &str, Spent { extent, anchors }: Spent) -> Read<Parsed<'_>> {
    let options = granit_parser::options! {
        flow_nesting_limit: MAX_LEVELS,
        block_nesting_limit: MAX_LEVELS,
        // JSON has no other way to write a long name.
        simple_key_max_lookahead: 1 << 16,
    };
    let events = Parser::new_from_str_with_options(text.trim_start_matches('\u{feff}'), options);
    let mut builder = Builder {
        text,
        events,
        anchors: HashMap::new(),
        earlier_anchors: anchors,
        merge_keys: Vec::new(),
        extent,
    };
    let mut documents = Vec::new();
    while let Some(document) = builder.node(0)? {
        documents.push(document);
    }
    let spent = Spent { extent: builder.extent, anchors: anchors + builder.anchors.len() };
    Ok(Parsed { documents, merge_keys: builder.merge_keys, spent })
}

struct Builder<'t> {
    text: &'t str,
    events: Parser<'t, StrInput<'t>>,
    anchors: HashMap<usize, (Node<'t>, Extent)>,
    earlier_anchors: usize,
    merge_keys: Vec<Place>,
    /// The size so far, and the deepest level in the node being built.
    extent: Extent,
}

/// A size with aliases written out, which is what the reader has to walk.
#[derive(Clone, Copy, Default)]
struct Extent {
    values: usize,
    bytes: usize,
    levels: usize,
}

impl<'t> Builder<'t> {
    /// The next node, or `None` at the end of its parent.
    fn node(&mut self, level: usize) -> Read<Option<Node<'t>>> {
        let Some((event, span)) = self.next_node_event()? else { return Ok(None) };
        let place = place_of(&span.start);
        if let Event::Alias { anchor_id, .. } = event {
            let is_cyclic = || Problem::new(place, "this alias is inside its anchor", "remove it");
            let (node, extent) = self.anchors.get(&anchor_id).cloned().ok_or_else(is_cyclic)?;
            self.grow(Extent { levels: level + extent.levels, ..extent }, place)?;
            return Ok(Some(node));
        }

        let before = self.extent;
        self.extent.levels = 0;
        let bytes = event.scalar().map_or(0, |(text, _)| text.len());
        self.grow(Extent { values: 1, bytes, levels: level + 1 }, place)?;
        let anchor = event.anchor_id();
        let is_tagged = event.tag().is_some_and(|tag| !tag.is_yaml_core_schema());
        let kind = match event {
            Event::SequenceStart { .. } => Kind::List(self.list(level + 1)?.into()),
            Event::MappingStart { .. } => Kind::Map(self.map(level + 1)?.into()),
            _ => scalar(event, span),
        };
        // Dropping the tag would read `! transient` as its opposite.
        let node = Node { place, kind: if is_tagged { Kind::Tagged } else { kind } };
        if let Some(anchor) = anchor {
            let Extent { values, bytes, levels } = self.extent;
            let (values, bytes) = (values - before.values, bytes - before.bytes);
            let extent = Extent { values, bytes, levels: levels - level };
            self.anchors.insert(anchor, (node.clone(), extent));
            if self.earlier_anchors + self.anchors.len() > MAX_ANCHORS {
                let message = "more than the limit of 100,000 anchors";
                return Err(Problem::new(place, message, "remove those that no alias uses"));
            }
        }
        self.extent.levels = self.extent.levels.max(before.levels);
        Ok(Some(node))
    }

    fn next_node_event(&mut self) -> Read<Option<(Event<'t>, Span)>> {
        let ends_parent = |event: &Event<'_>| {
            matches!(event, Event::SequenceEnd { .. } | Event::MappingEnd { .. })
        };
        for next in &mut self.events {
            match next.map_err(|error| syntax_problem(&error, self.text))? {
                (event, _) if ends_parent(&event) => break,
                (event, span) if event.is_node() => return Ok(Some((event, span))),
                _ => {}
            }
        }
        Ok(None)
    }

    fn grow(&mut self, by: Extent, place: Place) -> Read<()> {
        let extent = &mut self.extent;
        extent.values += by.values;
        extent.bytes += by.bytes;
        extent.levels = extent.levels.max(by.levels);
        let help = "an alias counts as all that it stands for; use fewer";
        if extent.levels > MAX_LEVELS {
            Err(too_deep(place))
        } else if extent.values > MAX_VALUES {
            Err(Problem::new(place, TOO_MANY_VALUES, help))
        } else if extent.bytes > MAX_BYTES {
            Err(Problem::new(
                place,
                "larger than the limit of 8 MiB, with aliases written out",
                help,
            ))
        } else {
            Ok(())
        }
    }

    fn list(&mut self, level: usize) -> Read<Vec<Node<'t>>> {
        let mut items = Vec::new();
        while let Some(item) = self.node(level)? {
            push(&mut items, item);
        }
        Ok(items)
    }

    fn map(&mut self, level: usize) -> Read<Vec<(Node<'t>, Node<'t>)>> {
        let (mut entries, mut merged) = (Vec::new(), Vec::new());
        while let Some(key) = self.node(level)?
            && let Some(value) = self.node(level)?
        {
            self.merge_keys.extend((key.as_bare() == Some("<<")).then_some(key.place));
            match (key.as_bare(), &value.kind) {
                (Some("<<"), Kind::List(maps)) => merged.extend_from_slice(maps),
                (Some("<<"), _) => merged.push(value),
                _ => push(&mut entries, (key, value)),
            }
        }
        if !merged.is_empty() {
            self.merge(&mut entries, &merged)?;
        }
        Ok(entries)
    }

    /// A map's own keys win, then those of earlier sources.
    fn merge(&mut self, entries: &mut Vec<(Node<'t>, Node<'t>)>, sources: &[Node<'t>]) -> Read<()> {
        let name = |(key, _): &(Node<'t>, Node<'t>)| key.as_scalar().map(|key| key.text.clone());
        let mut taken: HashSet<_> = entries.iter().map(name).collect();
        for source in sources {
            let Kind::Map(inherited) = &source.kind else {
                let help = "write `<<: *name`, where `&name` marks a map";
                return Err(Problem::new(source.place, "only a map can be merged", help));
            };
            self.grow(Extent { values: 2 * inherited.len(), ..Extent::default() }, source.place)?;
            entries.extend(inherited.iter().filter(|it| !taken.contains(&name(it))).cloned());
            taken.extend(inherited.iter().map(name));
        }
        Ok(())
    }
}

/// Most maps have one entry, and `Vec`'s first room for four would take most of a file's memory.
fn push<T>(items: &mut Vec<T>, item: T) {
    if items.is_empty() {
        items.reserve_exact(1);
    }
    items.push(item);
}

fn scalar(event: Event<'_>, span: Span) -> Kind<'_> {
    let is_text = |tag: &Tag| tag.is_yaml_core_schema_tag("str");
    let Event::Scalar { value, style, tag, .. } = event else { return Kind::Tagged };
    let text = if style.is_omitted() { "".into() } else { value };
    let inset = u8::from(!style.is_plain());
    let width = span.end.index().saturating_sub(span.start.index());
    let is_verbatim = span.start.line() == span.end.line()
        && width == text.chars().count() + 2 * usize::from(inset);
    let quoted = tag.map_or(!style.is_plain(), |tag| is_text(&tag));
    Kind::Scalar(Scalar { text, quoted, inset: is_verbatim.then_some(inset) })
}

fn place_of(marker: &Marker) -> Place {
    Place { line: marker.line() as u32, column: marker.col() as u32 + 1 }
}

fn too_deep(place: Place) -> Problem {
    Problem::new(place, Fault::TooDeep, "flatten it: `and` and `or` take any number of parts")
}

fn syntax_problem(error: &ScanError, text: &str) -> Problem {
    let place = place_of(error.marker());
    if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
        return too_deep(place);
    }
    // The parser stumbles on these two only later, and they are hard to see.
    let slip = |(index, line): (usize, &str)| match index + 1 {
        number if line.contains(":\u{a0}") => {
            Some(format!("replace the no-break space on line {number}"))
        }
        number if line.trim_start().starts_with("//") => {
            Some(format!("start the comment on line {number} with `#`"))
        }
        _ => None,
    };
    let help = text.lines().enumerate().take(place.line as usize).filter_map(slip).last();
    let help = help
        .as_deref()
        .unwrap_or("indent with spaces, and quote text that starts with a symbol or holds `: `");
    Problem::new(place, format_args!("not valid YAML or JSON: {}", error.info()), help)
}
