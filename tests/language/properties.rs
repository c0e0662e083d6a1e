//! Seeded property tests.

use crate::generate::Generator;
use semantic_retry::{NamedPolicy, Policy, Predicate};

#[test]
fn text_round_trips() {
    for seed in 0..3000 {
        let rule = Generator::new(seed).rule(seed as u32 % 7);
        assert_eq!(rule.validate(), Ok(()), "seed {seed}");
        assert_eq!(
            rule.strategy().to_string().parse().as_ref(),
            Ok(rule.strategy()),
            "seed {seed}"
        );
        assert_eq!(
            rule.applicability().to_string().parse().as_ref(),
            Ok(rule.applicability()),
            "seed {seed}"
        );
        assert_eq!(rule.to_string().parse(), Ok(rule), "seed {seed}");
    }
}

#[test]
fn no_policy_panics_or_passes_its_outer_limits() {
    for seed in 0..3000 {
        let mut generator = Generator::new(seed);
        let (cap, limit) = (generator.duration(), generator.duration());
        let policy = generator.policy(seed as u32 % 7).max_delay(cap).within(limit).max_retries(40);
        policy.lints();
        let mut sequence = policy.sequence();
        for asked in 0.. {
            let (elapsed, failure) = (generator.duration() / 1000, generator.failure());
            let Some(wait) = sequence.next_delay(elapsed, &failure, || generator.rng.f64()) else {
                break;
            };
            assert!(
                asked < 40 && wait <= cap && wait <= limit - elapsed.min(limit),
                "seed {seed}: {policy}"
            );
        }
    }
}

#[test]
fn damaged_text_is_refused_or_round_trips() {
    let mut accepted = 0;
    for seed in 0..6000 {
        let mut generator = Generator::new(seed);
        let mut text: Vec<char> = generator.rule(seed as u32 % 4).to_string().chars().collect();
        let rng = &mut generator.rng;
        let at = rng.usize(..text.len());
        let scraps = [
            "", "", "(", ")", "[", "{}", "'", "\\", ".", ",", "-", "é", "\n", "!", "9", "..", "%",
            "|",
        ];
        text.splice(at..text.len().min(at + rng.usize(..4)), rng.choice(scraps).unwrap().chars());
        let text = String::from_iter(text);
        assert!(text.parse::<Policy>().is_err() && text.parse::<Predicate>().is_err(), "{text}");
        match text.parse::<NamedPolicy>() {
            Ok(rule) => {
                accepted += 1;
                assert_eq!(rule.validate(), Ok(()), "{text}");
                assert_eq!(rule.to_string().parse(), Ok(rule), "{text}");
            }
            Err(error) => assert!(text.get(error.span()).is_some(), "{text}"),
        }
    }
    assert!(accepted > 100);
}

#[test]
fn the_waits_never_add_up_to_more_than_an_outer_max_total_delay() {
    for seed in 0..3000 {
        let mut generator = Generator::everyday(seed);
        let limit = generator.duration();
        let policy = generator.policy(seed as u32 % 5).max_total_delay(limit);
        assert!(policy.delays().take(50).sum::<std::time::Duration>() <= limit, "{policy}");
    }
}

#[test]
fn printed_text_says_forever_wherever_the_checker_wants_it() {
    for seed in 0..3000 {
        let text = Generator::everyday(seed).policy(seed as u32 % 5).to_string();
        let error = Policy::parse_strict(&text).err().map(|it| it.to_string()).unwrap_or_default();
        assert!(!error.contains("this policy never gives up"), "{error}");
    }
}
