//! A service whose payments keep failing, as one replica of a fleet. `examples/fleet-demo` runs a few.

use semantic_retry::{Registry, Source, retry};
use std::{env, error::Error, io, thread, time::Duration};

#[retry(policy = "periodic(100ms).max_retries(3)", rerun, rule = "payments")]
fn charge_card() -> io::Result<()> {
    Err(io::ErrorKind::ConnectionRefused.into())
}

fn main() -> Result<(), Box<dyn Error>> {
    let name = env::args().nth(1).ok_or("the argument is this replica's name")?;
    let source = Source::new("prod").store_url(env::var("RETRY_POLICY_STORE")?).replica_name(&name);
    Registry::global().on_change(move |change| println!("  [{name}] {change}"));
    let _watch = Registry::global().watch(source)?;
    loop {
        let _ = charge_card();
        thread::sleep(Duration::from_millis(100));
    }
}
