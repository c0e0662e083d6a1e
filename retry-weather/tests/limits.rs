//! The limit on a run's work, which takes too long to reach through the command in a debug build.

use semantic_retry::Policy;
use semantic_retry_weather::{Conditions, Ending, Weather, client, run};
use std::time::Duration;

#[test]
fn endless_retries_end_at_the_limit_whether_they_are_sent_or_skipped() {
    let conditions = Conditions { max_polls: 20_000, ..Conditions::new(Duration::from_millis(1)) };
    for has_budget in [false, true] {
        let client = |server| client(server, &Policy::immediate(), has_budget);
        let record = run(&Weather::outage(100.0), conditions, client);
        assert_eq!(record.ending, Ending::TooMuchWork);
        assert_eq!(record.total.unfinished(), record.total.calls);
        assert!(record.load() > 1.0 && record.total.requests < 20_000, "{:?}", record.total);
    }
}
