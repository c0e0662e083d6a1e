use semantic_retry::retry;

struct Reader(Vec<u8>);

impl Reader {
    // No retry loop can lend `&mut self` to one attempt after another and return the last loan.
    #[retry(policy = "immediate().max_retries(3)", rerun)]
    fn line(&mut self) -> Result<&[u8], String> {
        self.0.push(b'\n');
        Ok(&self.0)
    }
}

#[retry(policy = "immediate().max_retries(3)", rerun)]
fn consumes_unseen(name: String) -> Result<String, String> {
    Ok(name + "!")
}

fn main() {}
