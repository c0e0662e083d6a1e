//! One failure of one operation, as predicates see it.

use crate::{
    Classify, Prop, Properties, Value, model::Builtin, rules::target::Target, step::Lookup,
};
use std::cell::OnceCell;

pub(crate) struct Situation<'a> {
    pub(crate) target: Option<Target<'a>>,
    /// What the operation adds about its target.
    pub extra: &'a Properties,
    pub failure: &'a dyn Classify,
    /// Nearly every rule tests one of these, so the failure is asked once.
    status_code: OnceCell<Option<Value<'a>>>,
    error_type: OnceCell<Option<Value<'a>>>,
}

impl<'a> Situation<'a> {
    #[inline]
    pub fn new(failure: &'a dyn Classify) -> Self {
        Self {
            target: None,
            extra: const { &Properties::new() },
            failure,
            status_code: OnceCell::new(),
            error_type: OnceCell::new(),
        }
    }

    /// Whether a test of `prop` is one about the failure, as opposed to the operation's target.
    pub fn is_about_failure(&self, prop: &Prop) -> bool {
        prop.builtin()
            .map_or_else(|| self.extra.get(prop.name()).is_none(), Builtin::is_about_failure)
    }

    fn supplied(&self, name: &str) -> Option<Value<'a>> {
        self.extra.property(name).or_else(|| self.failure.property(name))
    }
}

impl Lookup for Situation<'_> {
    #[inline(always)]
    fn get(&self, prop: &Prop) -> Option<Value<'_>> {
        let cached = match prop.builtin() {
            Some(Builtin::StatusCode) => &self.status_code,
            Some(Builtin::ErrorType) => &self.error_type,
            builtin => {
                return match builtin.and_then(|builtin| self.target.as_ref()?.get(builtin)) {
                    None => self.supplied(prop.name()),
                    from_uri => from_uri,
                };
            }
        };
        cached.get_or_init(|| self.supplied(prop.name())).as_ref().map(Value::borrowed)
    }
}
