//! Bad weather on Tokio's paused clock: many calls of one client, and a server that misbehaves.
//!
//! `retry-policy simulate` and the budget's benchmark are both built on this. Its API can change in
//! any release.
//!
//! ```
//! use semantic_retry::Policy;
//! use semantic_retry_weather::{Conditions, Weather, client, run};
//! use std::time::Duration;
//!
//! let policy = Policy::immediate().max_retries(3);
//! let conditions = Conditions::new(Duration::from_millis(20));
//! let record = run(&Weather::outage(1.0), conditions, |server| client(server, &policy, false));
//! assert_eq!((record.success(), record.load()), (0.0, 4.0));
//! ```

mod record;
mod run;
mod weather;

pub use record::{Counts, Ending, Record};
pub use run::{Client, Conditions, Server, client, run};
pub use weather::{Arrival, Behaviour, Calls, Weather, hinting_unless, rationed, up_when};
