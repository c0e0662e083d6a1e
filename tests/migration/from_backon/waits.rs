//! The three builders' waits, without jitter or a total.

use super::{CONSTANT, EXPONENTIAL, FIBONACCI};
use crate::support::*;
use backon::BackoffBuilder;
use semantic_retry::{Policy, retry_policy};

same_waits! {
    constant_by_default: CONSTANT.build() => from_the_guide!(periodic(1s).max_retries(3)), 3;
    constant_with_another_wait:
        CONSTANT.with_delay(ms(750)).build() => retry_policy!(periodic(750ms).max_retries(3)), 3;
    constant_with_another_count:
        CONSTANT.with_max_times(8).build() => retry_policy!(periodic(1s).max_retries(8)), 8;
    constant_without_end:
        CONSTANT.without_max_times().build() => retry_policy!(periodic(1s).forever()), MANY;

    exponential_by_default:
        EXPONENTIAL.build() => from_the_guide!(exponential(1s).max_delay(60s).max_retries(3)), 3;
    exponential_with_a_fractional_factor:
        EXPONENTIAL.with_factor(2.5).build()
        => retry_policy!(exponential(1s, 2.5).max_delay(60s).max_retries(3)), 3;
    exponential_with_another_start:
        EXPONENTIAL.with_min_delay(ms(130)).build()
        => retry_policy!(exponential(130ms).max_delay(60s).max_retries(3)), 3;
    exponential_with_another_count:
        EXPONENTIAL.with_max_times(9).build()
        => retry_policy!(exponential(1s).max_delay(60s).max_retries(9)), 9;
    exponential_without_end:
        EXPONENTIAL.without_max_times().build()
        => retry_policy!(exponential(1s).max_delay(60s).forever()), MANY;
    exponential_stays_at_its_cap:
        EXPONENTIAL.with_max_delay(ms(1700)).build()
        => retry_policy!(exponential(1s).max_delay(1700ms).max_retries(3)), 3;
    exponential_capped_below_the_default_start:
        EXPONENTIAL.with_max_delay(ms(250)).build()
        => retry_policy!(exponential(1s).max_delay(250ms).max_retries(3)), 3;
    exponential_started_above_its_cap:
        EXPONENTIAL.with_min_delay(secs(90)).build()
        => retry_policy!(exponential(90s).max_delay(60s).max_retries(3)), 3;

    fibonacci_by_default:
        FIBONACCI.build() => from_the_guide!(fibonacci(1s, 1s).max_delay(60s).max_retries(3)), 3;
    fibonacci_with_another_start:
        FIBONACCI.with_min_delay(ms(70)).build()
        => retry_policy!(fibonacci(70ms, 70ms).max_delay(60s).max_retries(3)), 3;
    fibonacci_with_another_count:
        FIBONACCI.with_max_times(9).build()
        => retry_policy!(fibonacci(1s, 1s).max_delay(60s).max_retries(9)), 9;
    fibonacci_of_zero_without_end:
        FIBONACCI.with_min_delay(ms(0)).without_max_times().build()
        => retry_policy!(fibonacci(0s, 0s).max_delay(60s).forever()), MANY;
    fibonacci_lands_on_its_cap:
        FIBONACCI.with_max_delay(secs(5)).with_max_times(8).build()
        => retry_policy!(fibonacci(1s, 1s).max_delay(5s).max_retries(8)), 8;
    fibonacci_would_step_over_its_cap:
        FIBONACCI.with_max_delay(secs(11)).with_max_times(9).build()
        => retry_policy!(fibonacci(1s, 1s).max_delay(11s).max_retries(9)), 9;
    fibonacci_started_above_its_cap:
        FIBONACCI.with_min_delay(secs(90)).build() => retry_policy!(waits([90s, 60s, 60s])), 3;
}

#[test]
fn a_list_or_a_borrowed_policy_will_do() {
    assert_same(
        &waits(&from_the_guide!(waits([1s, 5s])), 0),
        [secs(1), secs(5)].into_iter().build(),
    );
    let shared: &Policy = &retry_policy!(periodic(1s).max_retries(3));
    for seed in 0..2 {
        assert_same(&waits(shared, seed), (&CONSTANT).build());
    }
}
