use semantic_retry::retry;

#[retry(policy = "never()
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
")]
fn too_deep() {}

#[retry(policy = "never().only_when(uri_host.matches_glob('*{*{*a}}'))")]
fn slow_glob() {}

fn main() {}
