#![forbid(unsafe_code)]

use semantic_retry::{Policy, retry_policy};

pub static STEADY: Policy = retry_policy!(periodic(1s).max_retries(3));
