//! Only a WebAssembly build with the `golem` feature refuses this.

use semantic_retry::{NamedPolicy, Policy, retry, retry_policy};

static SPREAD: Policy = retry_policy!(periodic(1s).with_full_jitter().max_retries(3));

#[retry(policy = SPREAD)]
fn names_a_static() {}

struct Client;

impl Client {
    const RULE: NamedPolicy =
        retry_policy!(named("client", never().and_then(periodic(1s).with_full_jitter().within(9s))));

    #[retry(policy = Self::RULE)]
    fn names_a_constant() {}
}

fn main() {
    names_a_static();
    Client::names_a_constant();
}
