use semantic_retry::{NamedPolicy, Policy, retry_policy};

static QUOTED: Policy = retry_policy!("periodic(1s).max_retries(3)");
static NAMELESS: NamedPolicy = retry_policy!(named(periodic(1s).max_retries(3)));
static EMPTY: NamedPolicy = retry_policy!(named("", never()));
static OUTSIDE: NamedPolicy = retry_policy!(named("api", never()).max_retries(3));
static TWICE: NamedPolicy = retry_policy!(named("api", never()).applies_when(true).applies_when(false));
static NESTED: Policy = retry_policy!(never().and_then(named("api", never())));
static ENDLESS: NamedPolicy = retry_policy!(named("api", periodic(1s)).applies_when(uri_hots == a));

fn main() {
    // A faulty literal causes no error where it is used.
    let _ = retry_policy!(periodic(1).max_retries(3)).retry(|| Ok::<(), ()>(()));
}
