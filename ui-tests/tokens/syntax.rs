use semantic_retry::retry_policy;

fn main() {
    let _ = retry_policy!();
    let _ = retry_policy!(exponential(1s) max_retries(3));
    let _ = retry_policy!(exponential(1s).);
    let _ = retry_policy!(immediate.max_retries(3));
    let _ = retry_policy!(Policy::exponential(1s).max_retries(3));
    let _ = retry_policy!(clamp(1s, 2s));
    let _ = retry_policy!(never().periodic(1s));
    let _ = retry_policy!(periodic(1s).clamp(1s; 2s).max_retries(3));
    let _ = retry_policy!(never().only_when(status_code = 503));
    let _ = retry_policy!(never().only_when(transient & exists(verb)));
    let _ = retry_policy!(never().only_when(transient or exists(verb)));
    let _ = retry_policy!(never().only_when(not transient));
    let _ = retry_policy!(never().only_when(status_code));
    let _ = retry_policy!(never().only_when(transient()));
    let _ = retry_policy!(never().only_when());
    let _ = retry_policy!(never().only_when(transient ||));
    let _ = retry_policy!(never().only_when(|error| error.is_timeout()));
    let _ = retry_policy!(never().only_when(uri_host == api.example.com));
    let _ = retry_policy!(never().only_when(status_code in (429, 503)));
    let _ = retry_policy!(never().only_when(status_code in [429 503]));
    let _ = retry_policy!(never().only_when(status_code not in [404]));
    let _ = retry_policy!(never().only_when(status_code ==));
    let _ = retry_policy!(never().only_when(verb == GET verb == PUT));
}
