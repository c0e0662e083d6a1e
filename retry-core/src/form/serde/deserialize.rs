//! From any serde format to the tree, and through the one reader.

use crate::{
    Fault, NamedPolicy, Policy, Predicate, Properties, Value,
    form::{
        At, Dialect,
        tree::{Kind, MAX_LEVELS, MAX_VALUES, Node, TOO_MANY_VALUES},
    },
};
use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use std::{cell::Cell, fmt, iter};

macro_rules! deserialize_by_form {
    ($($ty:ty),*) => {$(
        /// Reads Golem's form, and the text syntax where there is one. A fault is an error.
        ///
        /// The format must describe itself. Each level of a policy takes two of JSON's, so
        /// `serde_json`'s recursion limit of 128 can come just before this library's limit of 64.
        impl<'de> Deserialize<'de> for $ty {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                At::root(&tree(deserializer)?, Dialect::Any).read().map_err(Error::custom)
            }
        }
    )*};
}
deserialize_by_form!(Policy, Predicate, NamedPolicy, Value<'_>, Properties);

pub(super) fn tree<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Node<'static>, D::Error> {
    Tree { level: 0, values: &Cell::new(0) }.deserialize(deserializer)
}

/// Builds the tree, within its limits.
#[derive(Clone, Copy)]
struct Tree<'a> {
    level: usize,
    values: &'a Cell<usize>,
}

impl<'de> DeserializeSeed<'de> for Tree<'_> {
    type Value = Node<'static>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        self.values.set(self.values.get() + 1);
        if self.level >= MAX_LEVELS {
            return Err(Error::custom(Fault::TooDeep));
        }
        if self.values.get() > MAX_VALUES {
            return Err(Error::custom(TOO_MANY_VALUES));
        }
        deserializer.deserialize_any(Self { level: self.level + 1, ..self })
    }
}

macro_rules! visit_bare {
    ($($method:ident $ty:ty),*) => {$(
        fn $method<E: Error>(self, value: $ty) -> Result<Self::Value, E> {
            Ok(Node::scalar(format!("{value:?}"), false))
        }
    )*};
}

impl<'de> Visitor<'de> for Tree<'_> {
    type Value = Node<'static>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text, a number, a bool, a list or a map")
    }

    visit_bare!(visit_bool bool, visit_i64 i64, visit_u64 u64, visit_i128 i128, visit_u128 u128);

    fn visit_f64<E: Error>(self, number: f64) -> Result<Self::Value, E> {
        match number.is_finite() {
            true => Ok(Node::scalar(format!("{number:?}"), false)),
            false => Err(E::custom(format_args!("expected a finite number, found {number}"))),
        }
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Node::scalar(text.to_owned(), true))
    }

    fn visit_unit<E: Error>(self) -> Result<Self::Value, E> {
        Ok(Node::scalar("null", false))
    }

    fn visit_none<E: Error>(self) -> Result<Self::Value, E> {
        self.visit_unit()
    }

    fn visit_some<D: Deserializer<'de>>(self, inner: D) -> Result<Self::Value, D::Error> {
        self.deserialize(inner)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let items = iter::from_fn(|| list.next_element_seed(self).transpose());
        Ok(Kind::List(items.collect::<Result<Vec<_>, _>>()?.into()).into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let entries = iter::from_fn(|| map.next_entry_seed(self, self).transpose());
        Ok(Kind::Map(entries.collect::<Result<Vec<_>, _>>()?.into()).into())
    }
}
