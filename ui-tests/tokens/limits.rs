use semantic_retry::retry_policy;

macro_rules! doubled {
    ([$($part:tt)*] 1 $($more:tt)*) => { doubled!([$($part)* || $($part)*] $($more)*) };
    ([$($part:tt)*]) => { retry_policy!(never().only_when($($part)*)) };
}

fn main() {
    let _ = retry_policy!(
        never()
            .max_retries(1).max_retries(1).max_retries(1).max_retries(1)
            .max_retries(1).max_retries(1).max_retries(1).max_retries(1)
            .max_retries(1).max_retries(1).max_retries(1).max_retries(1)
            .max_retries(1).max_retries(1).max_retries(1).max_retries(1)
            .max_retries(1).max_retries(1).max_retries(1).max_retries(1)
            .max_retries(1).max_retries(1).max_retries(1).max_retries(1)
            .max_retries(1).max_retries(1).max_retries(1).max_retries(1)
            .max_retries(1).max_retries(1).max_retries(1).max_retries(1)
            .max_retries(1).max_retries(1).max_retries(1).max_retries(1)
            .max_retries(1).max_retries(1).max_retries(1).max_retries(1)
            .max_retries(1).max_retries(1).max_retries(1).max_retries(1)
            .max_retries(1).max_retries(1).max_retries(1).max_retries(1)
            .max_retries(1).max_retries(1).max_retries(1).max_retries(1)
            .max_retries(1).max_retries(1).max_retries(1).max_retries(1)
            .max_retries(1).max_retries(1).max_retries(1).max_retries(1)
            .max_retries(1).max_retries(1).max_retries(1).max_retries(1)
    );
    let _ = doubled!([true] 1 1 1 1 1 1 1 1 1 1 1 1);
    let _ = retry_policy!(never().only_when(uri_host.matches_glob("*{*{*a}}")));
}
