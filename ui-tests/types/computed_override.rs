use semantic_retry::{Policy, retry};

struct Client {
    retries: u32,
    policy: Option<Policy>,
}

impl Client {
    #[retry(policy = self.retries)]
    fn a_number(&self) {}

    #[retry(policy = self.policy, name = "api")]
    async fn an_option(&self) {}
}

#[retry(policy = policy)]
fn uncovered(policy: Policy) -> std::iter::OnceWith<fn()> {
    std::iter::once_with(|| ())
}

fn main() {}
