//! The fields that `#[derive(Classify)]` reads.

use crate::Value;
use std::{borrow::Cow, ops::Deref, rc::Rc, sync::Arc, time::Duration};

/// A field that `#[classify(prop = "…")]` can mark.
#[diagnostic::on_unimplemented(
    message = "a field of type `{Self}` cannot be a property",
    label = "expected text, an integer or a bool, or an `Option` of one"
)]
pub trait FieldValue {
    /// `None` leaves the property out.
    fn value(&self) -> Option<Value<'_>>;
}

macro_rules! field_values {
    (@one [$($generics:tt)*] $ty:ty, $field:ident, $value:expr) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> FieldValue for $ty {
            fn value(&self) -> Option<Value<'_>> {
                let $field = self;
                $value
            }
        }
    };
    ($generics:tt $($ty:ty),* => |$field:ident| $value:expr) => {
        $(field_values!(@one $generics $ty, $field, $value);)*
    };
}
field_values!([] bool, i8, i16, i32, i64, i128, isize => |it| Some((*it).into()));
field_values!([] u8, u16, u32, u64, u128, usize => |it| Some(it.into()));
field_values!([] str, String, Cow<'_, str> => |text| Some(Value::text(text)));
field_values!([T: FieldValue + ?Sized] &T, Box<T>, Rc<T>, Arc<T> => |it| (**it).value());
field_values!([T: FieldValue] Option<T> => |option| option.as_ref()?.value());

/// A `status_code` field: an integer or `http::StatusCode`, or an `Option` of one. Method lookup
/// tries the `Option` first, and then derefs.
#[derive(Debug)]
pub struct Status<T>(PlainStatus<T>);

#[derive(Debug)]
pub struct PlainStatus<T>(T);

impl<T: Copy> Status<T> {
    /// Copies the field.
    pub fn of(field: &T) -> Self {
        Self(PlainStatus(*field))
    }
}

impl<T: Copy + TryInto<u16>> Status<Option<T>> {
    /// The `status-code` property.
    pub fn value(&self) -> Option<Value<'static>> {
        PlainStatus(self.0.0?).value()
    }
}

impl<T: Copy> PlainStatus<T> {
    pub fn value(&self) -> Option<Value<'static>>
    where
        T: TryInto<u16>,
    {
        self.0.try_into().ok().map(Value::from)
    }
}

impl<T> Deref for Status<T> {
    type Target = PlainStatus<T>;

    fn deref(&self) -> &PlainStatus<T> {
        &self.0
    }
}

/// A field that `#[classify(retry_after)]` can mark.
#[diagnostic::on_unimplemented(
    message = "a field of type `{Self}` cannot be a hint",
    label = "expected `Duration` or `Option<Duration>`"
)]
pub trait FieldHint {
    /// The wait that was asked for.
    fn hint(&self) -> Option<Duration>;
}

#[diagnostic::do_not_recommend]
impl<T: Copy + Into<Option<Duration>>> FieldHint for T {
    fn hint(&self) -> Option<Duration> {
        (*self).into()
    }
}
