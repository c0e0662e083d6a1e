//! Calls saved and load sent in bad weather, by our default budget and by the peers' throttles:
//!
//! `cargo bench --workspace --bench weather`
//!
//! Time is paused and jitter is seeded, so every machine prints the same figures.
//!
//! Each scenario goes through the tower adapter with its default budget. Beside it is tower's retry
//! layer with the same waits: with no budget, with tower's `TpsBudget`, and with the throttles of the
//! AWS SDK and of gRPC as we wrote them from their descriptions.
//!
//! Calls have three retries, other than under the quota (eight) and the late server (30 s). The
//! manual's table has a round trip of 20 ms. Round trips of 2 ms and 200 ms are run too, and a tenth
//! and three times the calls.

use semantic_retry_adapter_tests::weather::{Contestant::*, Expect, Score, run, scenarios};
use std::time::Duration;

fn main() {
    let mut misses = 0;
    for (millis, scale) in [(20, 1.0), (2, 1.0), (200, 1.0), (20, 0.1), (200, 0.1), (20, 3.0)] {
        println!("\nA round trip of {millis} ms, and {scale} times the calls:\n");
        println!(
            "| Success, requests a call | No budget | AWS | gRPC | tower | semantic-retry | Aim |"
        );
        println!("|---|---|---|---|---|---|---|");
        for scenario in scenarios(scale) {
            let scores = [NoBudget, Aws, Grpc, Tower, Adaptive]
                .map(|contestant| run(&scenario, contestant, Duration::from_millis(millis)));
            let [plain, _, _, tower, ours] = scores;
            let is_met = match scenario.expect {
                Expect::Success(points) => ours.success >= plain.success - points,
                // With few calls, the ten tokens a second that both budgets earn outweigh the ratio.
                Expect::Load(most) => {
                    ours.load <= if scale < 1.0 { tower.load } else { most }
                        && ours.success >= tower.success
                }
            };
            misses += u32::from(!is_met);
            let cells = scores.map(|Score { success, load }| format!("{success:.1}%, {load:.2}"));
            let aim = if is_met { "met" } else { "missed" };
            println!("| {} | {} | {aim} |", scenario.name, cells.join(" | "));
        }
    }
    println!("\n{misses} aims missed");
}
