//! Children that are either compiled into the program or reference-counted.

use alloc::{sync::Arc, vec::Vec};
use core::{borrow::Borrow, fmt, ops::Deref};

/// One child. The `Static` case is what lets a literal live in a `static` without allocating.
pub enum Shared<T: 'static> {
    /// Built at compile time.
    Static(&'static T),
    /// Built at run time.
    Counted(Arc<T>),
}

impl<T> Shared<T> {
    pub(crate) fn new(value: T) -> Self {
        Self::Counted(Arc::new(value))
    }

    /// `deref` for constant evaluation, where no `Arc` can exist.
    #[cfg(feature = "golem")]
    pub(crate) const fn const_get(&self) -> &'static T {
        match self {
            Self::Static(value) => value,
            Self::Counted(_) => panic!("not a compile-time value"),
        }
    }
}

impl<T: Clone> Shared<T> {
    /// Changes the value in place, unless it is static or has another owner.
    pub(crate) fn changed(self, change: impl FnOnce(&mut T)) -> Self {
        let mut value = match self {
            Self::Static(value) => Arc::new(value.clone()),
            Self::Counted(value) => value,
        };
        change(Arc::make_mut(&mut value));
        Self::Counted(value)
    }
}

impl<T> Clone for Shared<T> {
    #[inline]
    fn clone(&self) -> Self {
        match self {
            Self::Static(value) => Self::Static(value),
            Self::Counted(value) => Self::Counted(Arc::clone(value)),
        }
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        match self {
            Self::Static(value) => value,
            Self::Counted(value) => value,
        }
    }
}

impl<T> Borrow<T> for Shared<T> {
    #[inline]
    fn borrow(&self) -> &T {
        self
    }
}

impl<T: PartialEq> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        core::ptr::eq::<T>(&**self, &**other) || **self == **other
    }
}

impl<T: fmt::Debug> fmt::Debug for Shared<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

/// Several children. A `Vec` inside the `Arc` keeps a long `a.or(b).or(c)…` chain linear.
#[derive(Clone, Debug)]
pub enum SharedList<T: 'static> {
    /// Built at compile time.
    Static(&'static [T]),
    /// Built at run time.
    Counted(Arc<Vec<T>>),
}

impl<T: Clone> SharedList<T> {
    pub(crate) fn new(items: Vec<T>) -> Self {
        Self::Counted(Arc::new(items))
    }

    pub(crate) fn into_vec(self) -> Vec<T> {
        match self {
            Self::Static(items) => items.to_vec(),
            Self::Counted(items) => Arc::unwrap_or_clone(items),
        }
    }
}

impl<T> Deref for SharedList<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Static(items) => items,
            Self::Counted(items) => items,
        }
    }
}
