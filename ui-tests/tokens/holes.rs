use semantic_retry::retry_policy;

const CODES: [u16; 2] = [429, 503];

fn main() {
    let wait = std::time::Duration::from_secs(1);
    let _ = retry_policy!(periodic({}).max_retries(3));
    let _ = retry_policy!(periodic({ wait }));
    let _ = retry_policy!(never().only_when(status_code in {const CODES}));
}
