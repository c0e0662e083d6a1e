//! The value of a property.

use alloc::{
    borrow::Cow,
    string::{String, ToString},
};
use core::fmt;

/// What a property holds, or is compared with: text, an integer or a bool.
///
/// An integer that does not fit `i64` becomes its digits as text, so that nothing is lost.
///
/// ```
/// use semantic_retry::Value;
///
/// assert_eq!(Value::from(503_u16), Value::Integer(503));
/// assert_eq!(Value::from("acme").as_text(), Some("acme"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value<'a> {
    /// Text, borrowed where it can be.
    Text(Cow<'a, str>),
    /// A whole number.
    Integer(i64),
    /// True or false.
    Boolean(bool),
}

impl<'a> Value<'a> {
    /// Borrowed text. Unlike `From`, this works in a constant.
    pub const fn text(text: &'a str) -> Self {
        Self::Text(Cow::Borrowed(text))
    }

    /// The text, if this is text.
    #[inline]
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The integer, or the text parsed as one.
    pub fn to_integer(&self) -> Option<i64> {
        match self {
            Self::Integer(number) => Some(*number),
            Self::Text(text) => text.parse().ok(),
            Self::Boolean(_) => None,
        }
    }

    /// The same value, borrowing any text from this one.
    #[inline]
    pub fn borrowed(&self) -> Value<'_> {
        match self {
            Self::Text(text) => Value::text(text),
            Self::Integer(number) => Value::Integer(*number),
            Self::Boolean(flag) => Value::Boolean(*flag),
        }
    }

    /// The same value, owning any text.
    pub fn into_owned(self) -> Value<'static> {
        match self {
            Self::Text(text) => Value::Text(Cow::Owned(text.into_owned())),
            Self::Integer(number) => Value::Integer(number),
            Self::Boolean(flag) => Value::Boolean(flag),
        }
    }

    /// What the value adds to the text limit. Never zero, so that the limit bounds sets too.
    pub(crate) const fn weight(&self) -> usize {
        match self {
            Self::Text(text) => cow_str(text).len() + 2,
            _ => 2,
        }
    }
}

/// `Deref` for constant evaluation.
#[expect(clippy::ptr_arg, reason = "callers cannot deref a `Cow` in a constant")]
pub(crate) const fn cow_str<'a>(text: &'a Cow<'_, str>) -> &'a str {
    match text {
        Cow::Borrowed(text) => text,
        Cow::Owned(text) => text.as_str(),
    }
}

/// Prints the value as the policy syntax spells it.
impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Integer(number) => number.fmt(f),
            Self::Boolean(flag) => flag.fmt(f),
        }
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::text(text)
    }
}

impl<'a> From<&'a String> for Value<'a> {
    fn from(text: &'a String) -> Self {
        Self::text(text)
    }
}

impl From<String> for Value<'_> {
    fn from(text: String) -> Self {
        Self::Text(Cow::Owned(text))
    }
}

impl<'a> From<Cow<'a, str>> for Value<'a> {
    fn from(text: Cow<'a, str>) -> Self {
        Self::Text(text)
    }
}

impl From<bool> for Value<'_> {
    fn from(flag: bool) -> Self {
        Self::Boolean(flag)
    }
}

macro_rules! from_integers {
    ($($integer:ty)*) => {$(
        impl From<$integer> for Value<'_> {
            #[inline]
            #[allow(clippy::unnecessary_fallible_conversions, clippy::useless_conversion)]
            fn from(number: $integer) -> Self {
                i64::try_from(number).map_or_else(|_| number.to_string().into(), Self::Integer)
            }
        }

        impl From<&$integer> for Value<'_> {
            #[inline]
            fn from(number: &$integer) -> Self {
                (*number).into()
            }
        }
    )*};
}
from_integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);
