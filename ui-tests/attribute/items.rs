use semantic_retry::retry;

#[retry(policy = "never()")]
struct Client;

#[retry(policy = "never()")]
impl Client {}

#[retry(policy = "never()")]
const fn constant() {}

trait Store {
    #[retry(policy = "never()", rerun)]
    fn load(&self) -> Result<(), String>;
}

#[retry(policy = "never()", rerun)]
fn returns_nothing() {}

#[retry(policy = "never()", rerun)]
async fn returns_option() -> Option<u8> {
    None
}

#[retry(policy = "never()", rerun)]
fn passes_on_a_future() -> impl Future<Output = Result<(), String>> {
    std::future::ready(Ok(()))
}

#[retry(policy = "never()", rerun, timeout = "1s")]
fn blocking_timeout() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", rerun, hedged = HEDGE)]
fn blocking_hedge() -> Result<(), String> {
    Ok(())
}

#[retry(policy = "never()", rerun, hedged = HEDGE)]
async fn exclusive_hedge(buffer: &mut Vec<u8>) -> Result<usize, String> {
    Ok(buffer.len())
}

impl Client {
    #[retry(policy = "never()", rerun, clone(self, ordr))]
    fn send(self, order: String) -> Result<String, String> {
        Ok(order)
    }
}

fn main() {
    // Each item is still there, so its users draw no errors.
    constant();
    returns_nothing();
    let _ = Client.send(String::new());
}
