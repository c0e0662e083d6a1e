//! The fields that `#[derive(Classify)]` reads.

use crate::Value;
use alloc::{borrow::Cow, boxed::Box, rc::Rc, string::String, sync::Arc};
use core::time::Duration;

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

/// A field that `#[classify(status_code)]` can mark. `Shape` keeps the two impls apart.
#[diagnostic::on_unimplemented(
    message = "a field of type `{Self}` cannot be a status code",
    label = "expected an integer or `http::StatusCode`, or an `Option` of one"
)]
pub trait FieldStatus<Shape> {
    /// The `status-code` property.
    fn status(&self) -> Option<Value<'static>>;
}

#[diagnostic::do_not_recommend]
impl<T: Copy + TryInto<u16>> FieldStatus<()> for T {
    fn status(&self) -> Option<Value<'static>> {
        (*self).try_into().ok().map(Value::from)
    }
}

#[diagnostic::do_not_recommend]
impl<T: FieldStatus<()>> FieldStatus<Option<()>> for Option<T> {
    fn status(&self) -> Option<Value<'static>> {
        self.as_ref()?.status()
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
