#![deny(unused_must_use)]

fn main() {
    let policy = semantic_retry::Policy::immediate();
    policy.max_retries(3);
}
