//! Telling whether a halt is in force.

use semantic_retry::Policy;

/// Makes a call that fails, and tells whether it went without its retry.
pub fn is_halted() -> bool {
    let mut attempts = 0;
    let _ = Policy::immediate().max_retries(1).retry(|| {
        attempts += 1;
        Err::<(), _>(())
    });
    attempts == 1
}
