//! Names that no live replica has.

use crate::{
    arguments::Location,
    failure::{CommandResult, Exit},
    output::{name, warning},
    reach::exact_values,
};
use semantic_retry_core::{
    NamedPolicy, Predicate, Prop, Properties, Value,
    fleet::KnownNames,
    model::{Builtin, Check, PredicateNode, Test},
    syntax::nearest,
};

/// A function that a predicate names and no replica has, with the one that may have been meant.
struct Stranger<'a> {
    given: String,
    meant: Option<&'a str>,
}

impl Stranger<'_> {
    fn message(&self) -> String {
        format!("no live replica has the function {}", self.given)
    }

    fn help(&self) -> String {
        self.meant.map_or_else(
            || "`retry-policy status` lists the sites. Only a `rerun` function has its name as `function`, \
                and a remote one is known once it has failed".into(),
            |meant| format!("did you mean {}?", name(meant)),
        )
    }
}

impl Location {
    /// `None` where there is no live replica to ask.
    pub fn known_names(&self, environment: &str) -> Option<&KnownNames> {
        self.fleet.as_ref()?.known().get(environment)
    }

    /// Refuses a halt whose function is all but that of a live replica, since it would stop nothing.
    pub fn check_halted_functions(&self, environment: &str, when: &Predicate) -> CommandResult<()> {
        let strangers = self.strangers(environment, when);
        if let Some(slip) = strangers.iter().find(|it| it.meant.is_some() && !self.edits.force) {
            let help = format!("{} If not, add `--force`", slip.help());
            return Err(Exit::Invalid.because(format_args!("--when: {}", slip.message()), help));
        }
        self.warn_of_halt(environment, when);
        Ok(())
    }

    pub fn warn_of_halt(&self, environment: &str, when: &Predicate) {
        if self.fleet.is_some() && self.known_names(environment).is_none() {
            warning(format_args!("no live replica follows the environment {}", name(environment)));
        }
        self.warn_of_functions(environment, when);
    }

    /// A rule's predicate chooses among managed operations, so naming a `rerun` function does nothing.
    pub fn warn_of_rule_for_function(&self, environment: &str, rule: &NamedPolicy) {
        let Some(known) =
            self.known_names(environment).filter(|it| !it.rules.contains(rule.name()))
        else {
            return;
        };
        // A remote function is `package.Service/Method`.
        let is_local = |it: &&str| known.functions.contains(*it) && !it.contains('/');
        rule.applicability().visit_tests(false, &mut |node, _| {
            if let PredicateNode::Test(test) = node
                && test.prop.builtin() == Some(Builtin::Function)
                && let Some(function) = exact_values(&test.check).iter().filter_map(Value::as_text).find(is_local)
            {
                warning(format_args!(
                    "if {} is a `rerun` function, it follows only the rule that its `rule = \"…\"` names\nhelp: a halt does stop it",
                    name(function)
                ));
            }
        });
    }

    pub fn warn_of_functions(&self, environment: &str, predicate: &Predicate) {
        for stranger in self.strangers(environment, predicate) {
            warning(format_args!("{}\nhelp: {}", stranger.message(), stranger.help()));
        }
    }

    /// A new rule may have any name, so this speaks only of one that is nearly a known one.
    pub fn warn_of_rule_name(&self, environment: &str, given: &str) {
        let Some(known) = self.known_names(environment).filter(|it| !it.rules.contains(given))
        else {
            return;
        };
        if let Some(meant) = nearest(given, known.rules.iter().map(String::as_str)) {
            warning(format_args!(
                "no live replica has a rule {}\nhelp: did you mean {}?",
                name(given),
                name(meant)
            ));
        }
    }

    fn strangers(&self, environment: &str, predicate: &Predicate) -> Vec<Stranger<'_>> {
        let Some(KnownNames { functions, .. }) = self.known_names(environment) else {
            return Vec::new();
        };
        let mut strangers = Vec::new();
        predicate.visit_tests(false, &mut |node, _| {
            let PredicateNode::Test(test) = node else { return };
            if test.prop.builtin() != Some(Builtin::Function) {
                return;
            }
            for given in exact_values(&test.check).iter().filter_map(Value::as_text) {
                if !functions.contains(given) {
                    // `function` is the bare name, without its module.
                    let bare = given.rsplit("::").next().unwrap_or(given);
                    let meant = nearest(bare, functions.iter().map(String::as_str));
                    strangers.push(Stranger { given: name(given), meant });
                }
            }
            if let Check::Text(..) = test.check {
                let pattern = Predicate::from(Test::clone(test));
                let fits = |it: &String| {
                    pattern.evaluate(&Properties::new().with(Prop::FUNCTION, it)) == Ok(Some(true))
                };
                if !functions.iter().any(fits) {
                    strangers.push(Stranger {
                        given: format!("that `{pattern}` asks for"),
                        meant: None,
                    });
                }
            }
        });
        strangers
    }
}
