//! The SDK's types and `wire`'s, side by side. Each row is read as a pattern in one direction and as
//! an expression in the other, so the two directions cannot disagree.

#[doc(hidden)]
#[macro_export]
macro_rules! __golem_mirror {
    () => {
        use ::golem_rust::bindings::golem::api::retry as api;
        use api::{PolicyNode as P, PredicateNode as Q, *};
        use $crate::golem::sdk::{
            Combine, Comparison, Junction, Pattern, Value, WirePolicy as Policy,
            WirePredicate as Predicate, WireRule as Rule,
        };

        trait Mirror<T> {
            fn mirror(self) -> T;
        }

        impl<A: Mirror<B>, B> Mirror<Vec<B>> for Vec<A> {
            fn mirror(self) -> Vec<B> {
                self.into_iter().map(A::mirror).collect()
            }
        }

        impl Mirror<String> for ::std::borrow::Cow<'static, str> {
            fn mirror(self) -> String {
                self.into_owned()
            }
        }

        impl Mirror<::std::borrow::Cow<'static, str>> for String {
            fn mirror(self) -> ::std::borrow::Cow<'static, str> {
                self.into()
            }
        }

        $crate::__golem_mirror! { Value<'static>, PredicateValue;
            [Value::Text(text)] [PredicateValue::Text(text)] text;
            [Value::Integer(number)] [PredicateValue::Integer(number)];
            [Value::Boolean(flag)] [PredicateValue::Boolean(flag)];
        }

        $crate::__golem_mirror! { Rule, NamedRetryPolicy;
            [Rule { name, priority, predicate, policy }]
            [NamedRetryPolicy {
                name,
                priority,
                predicate: RetryPredicate { nodes: predicate },
                policy: RetryPolicy { nodes: policy },
            }] predicate policy;
        }

        $crate::__golem_mirror! { Policy, P;
            [Policy::Immediate] [P::Immediate];
            [Policy::Never] [P::Never];
            [Policy::Periodic(wait)] [P::Periodic(wait)];
            [Policy::Exponential(base_delay, factor)]
            [P::Exponential(ExponentialConfig { base_delay, factor })];
            [Policy::Fibonacci(first, second)] [P::Fibonacci(FibonacciConfig { first, second })];
            [Policy::MaxRetries(inner, max_retries)]
            [P::CountBox(CountBoxConfig { inner, max_retries })];
            [Policy::Within(inner, limit)] [P::TimeBox(TimeBoxConfig { inner, limit })];
            [Policy::Clamp(inner, min_delay, max_delay)]
            [P::ClampDelay(ClampConfig { inner, min_delay, max_delay })];
            [Policy::AddDelay(inner, delay)] [P::AddDelay(AddDelayConfig { inner, delay })];
            [Policy::Jitter(inner, factor)] [P::Jitter(JitterConfig { inner, factor })];
            [Policy::OnlyWhen(inner, nodes)]
            [P::FilteredOn(FilteredConfig { inner, predicate: RetryPredicate { nodes } })] nodes;
            [Policy::Combined(a, Combine::AndThen, b)] [P::AndThen((a, b))];
            [Policy::Combined(a, Combine::Union, b)] [P::PolicyUnion((a, b))];
            [Policy::Combined(a, Combine::Intersect, b)] [P::PolicyIntersect((a, b))];
        }

        $crate::__golem_mirror! { Predicate, Q;
            [Predicate::Constant(true)] [Q::PredTrue];
            [Predicate::Constant(false)] [Q::PredFalse];
            [Predicate::Exists(name)] [Q::PropExists(name)];
            [Predicate::Compare(property_name, Comparison::Eq, value)]
            [Q::PropEq(PropertyComparison { property_name, value })] value;
            [Predicate::Compare(property_name, Comparison::Neq, value)]
            [Q::PropNeq(PropertyComparison { property_name, value })] value;
            [Predicate::Compare(property_name, Comparison::Gt, value)]
            [Q::PropGt(PropertyComparison { property_name, value })] value;
            [Predicate::Compare(property_name, Comparison::Gte, value)]
            [Q::PropGte(PropertyComparison { property_name, value })] value;
            [Predicate::Compare(property_name, Comparison::Lt, value)]
            [Q::PropLt(PropertyComparison { property_name, value })] value;
            [Predicate::Compare(property_name, Comparison::Lte, value)]
            [Q::PropLte(PropertyComparison { property_name, value })] value;
            [Predicate::OneOf(property_name, values)]
            [Q::PropIn(PropertySetCheck { property_name, values })] values;
            [Predicate::Text(property_name, Pattern::Glob, pattern)]
            [Q::PropMatches(PropertyPattern { property_name, pattern })];
            [Predicate::Text(property_name, Pattern::Prefix, pattern)]
            [Q::PropStartsWith(PropertyPattern { property_name, pattern })];
            [Predicate::Text(property_name, Pattern::Substring, pattern)]
            [Q::PropContains(PropertyPattern { property_name, pattern })];
            [Predicate::Not(inner)] [Q::PredNot(inner)];
            [Predicate::Join(a, Junction::And, b)] [Q::PredAnd((a, b))];
            [Predicate::Join(a, Junction::Or, b)] [Q::PredOr((a, b))];
        }
    };

    // After the two sides of a row come those of its fields that are mirrored in their turn.
    ($ours:ty, $theirs:ty; $([$($our:tt)*] [$($their:tt)*] $($field:ident)*;)*) => {
        impl Mirror<$theirs> for $ours {
            fn mirror(self) -> $theirs {
                match self {
                    $($($our)* => { $(let $field = $field.mirror();)* $($their)* })*
                    // This expands in the agent's crate, to which our enums are `non_exhaustive`.
                    #[allow(unreachable_patterns)]
                    _ => unreachable!("each of our nodes has a row"),
                }
            }
        }

        impl Mirror<$ours> for $theirs {
            fn mirror(self) -> $ours {
                match self {
                    $($($their)* => { $(let $field = $field.mirror();)* $($our)* })*
                }
            }
        }
    };
}
