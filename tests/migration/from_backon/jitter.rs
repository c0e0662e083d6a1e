//! Jitter adds up to the whole wait, and comes after the cap.

use super::{CONSTANT, EXPONENTIAL, FIBONACCI};
use crate::support::*;
use backon::BackoffBuilder;
use semantic_retry::{Policy, retry_policy};

/// One test for each `name: their builder => our policy, [waits before jitter, in ms];`. Both
/// are built at compile time, which is what the tests named `in_a_constant` are about.
macro_rules! same_spread {
    ($($name:ident: $theirs:expr => $ours:expr, $bases:expr;)*) => {$(
        #[test]
        fn $name() {
            static OURS: Policy = $ours;
            let (theirs, bases) = (const { $theirs.with_jitter() }, $bases.map(ms));
            assert_spread(|seed| theirs.with_jitter_seed(seed).build().collect(), &bases, (1.0, 2.0));
            assert_spread(|seed| waits(&OURS, seed), &bases, (1.0, 2.0));
        }
    )*};
}

same_spread! {
    constant: CONSTANT => retry_policy!(periodic(1s).with_jitter(100%).max_retries(3)), [1000; 3];
    constant_in_a_constant:
        CONSTANT.with_delay(ms(40)).with_max_times(2)
        => retry_policy!(periodic(40ms).with_jitter(100%).max_retries(2)), [40, 40];

    exponential:
        EXPONENTIAL => retry_policy!(exponential(1s).max_delay(60s).with_jitter(100%).max_retries(3)),
        [1000, 2000, 4000];
    exponential_passes_its_cap:
        EXPONENTIAL.with_max_delay(ms(1500))
        => retry_policy!(exponential(1s).max_delay(1500ms).with_jitter(100%).max_retries(3)),
        [1000, 1500, 1500];
    exponential_in_a_constant:
        EXPONENTIAL.with_min_delay(ms(40)).with_factor(3.0).with_max_delay(secs(1)).with_max_times(4)
        => retry_policy!(exponential(40ms, 3).max_delay(1s).with_jitter(100%).max_retries(4)),
        [40, 120, 360, 1000];

    fibonacci_spreads_more_as_it_grows:
        FIBONACCI.with_max_times(5)
        => retry_policy!(fibonacci(1s, 1s).max_delay(60s).with_jitter(100%).max_retries(5)),
        [1000, 1000, 2000, 3000, 5000];
    fibonacci_spreads_from_its_cap:
        FIBONACCI.with_max_delay(ms(2500)).with_max_times(5)
        => retry_policy!(fibonacci(1s, 1s).max_delay(2500ms).with_jitter(100%).max_retries(5)),
        [1000, 1000, 2000, 2500, 2500];
    fibonacci_in_a_constant:
        FIBONACCI.with_min_delay(ms(40)).with_max_delay(ms(100)).with_max_times(4)
        => retry_policy!(fibonacci(40ms, 40ms).max_delay(100ms).with_jitter(100%).max_retries(4)),
        [40, 40, 80, 100];
}
