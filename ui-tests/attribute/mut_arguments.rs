use semantic_retry::{Hedge, retry};
use std::io::{self, Read};

#[retry(policy = "immediate().max_retries(1)", rerun)]
fn charge(mut cents: u32) -> Result<u32, String> {
    cents += 30;
    Ok(cents)
}

#[retry(policy = "immediate().max_retries(1)", rerun)]
async fn upload(mut from: impl Read) -> io::Result<u64> {
    io::copy(&mut from, &mut io::sink())
}

#[retry(policy = "immediate().max_retries(1)", rerun, clone(first))]
fn patterns((mut first, mut second, ref mut third): (u8, u8, u8)) -> Result<(), String> {
    (first, second, *third) = (second, *third, first);
    Ok(drop([first, second].to_vec()))
}

struct Order(u32);

impl Order {
    #[tracing::instrument(skip_all)]
    #[retry(policy = "immediate().max_retries(1)", rerun)]
    async fn tip(mut self) -> Result<u32, String> {
        self.0 += 1;
        Ok(self.0)
    }
}

#[async_trait::async_trait]
trait Till {
    async fn total(self, pair: (u32, u32), text: &str) -> Result<u32, String>;
}

#[async_trait::async_trait]
impl Till for Order {
    #[retry(policy = "immediate().max_retries(1)", rerun)]
    async fn total(mut self, (mut net, tax): (u32, u32), mut text: &str) -> Result<u32, String> {
        (self.0, net, text) = (self.0 + 1, net + tax, &text[1..]);
        Ok(self.0 + net + text.len() as u32)
    }
}

#[retry(policy = "immediate().max_retries(1)", rerun, keep(cnets))]
fn misspelt(mut cents: u32) -> Result<u32, String> {
    cents += 30;
    Ok(cents)
}

#[retry(policy = "immediate().max_retries(1)", rerun, clone(cents), keep(cents, fee))]
fn both_and_needless(mut cents: u32, fee: u32) -> Result<u32, String> {
    cents += fee;
    Ok(cents)
}

static HEDGE: Hedge = Hedge::at_percentile(95.0);

#[retry(policy = "immediate().max_retries(1)", rerun, hedged = HEDGE, keep(cents))]
async fn hedged(mut cents: u32, mut fee: u32) -> Result<u32, String> {
    (cents, fee) = (cents + 1, fee + 1);
    Ok(cents + fee)
}

fn main() {}
