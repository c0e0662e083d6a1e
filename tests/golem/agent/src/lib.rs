//! Agents for the test host. Whenever one logs a line, the host notes which rules it holds.

mod guide;
mod overrides;
mod rules;
mod waits;

use golem_rust::wstd;

async fn pause(millis: u64) {
    wstd::task::sleep(wstd::time::Duration::from_millis(millis)).await;
}

/// This target has no stderr.
fn log_panics() {
    std::panic::set_hook(Box::new(|panic| log::error!("{panic}")));
}
