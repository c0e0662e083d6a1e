//! Retries that the agent makes itself, on the host's clock.

use crate::pause;
use futures_lite::future::zip;
use golem_rust::{agent_definition, agent_implementation};
use log::info;
use semantic_retry::{Policy, golem, retry, retry_policy};
use std::{io, time::Duration};

#[agent_definition]
pub trait Waits {
    fn new() -> Self;
    fn blocking(&self) -> Result<(), String>;
    async fn awaiting(&self) -> Result<(), String>;
    async fn jittered(&self) -> Result<(), String>;
    async fn timed(&self) -> Result<(), String>;
    async fn beside_another(&self);
    async fn timing_out(&self) -> bool;
    async fn tuned(&self) -> Result<(), String>;
    async fn by_a_host_rule(&self) -> Result<(), String>;
    async fn by_a_built_policy(&self) -> Result<(), String>;
    fn delays(&self) -> String;
}

struct Agent;

fn fail() -> Result<(), String> {
    info!("attempt");
    Err("down".into())
}

#[agent_implementation]
impl Waits for Agent {
    fn new() -> Self {
        crate::log_panics();
        Self
    }

    #[retry(policy = "exponential(100ms).max_retries(3)", rerun)]
    fn blocking(&self) -> Result<(), String> {
        fail()
    }

    #[retry(
        policy = "immediate().max_retries(1).and_then(fibonacci(1s, 2s).max_retries(3))",
        rerun
    )]
    async fn awaiting(&self) -> Result<(), String> {
        fail()
    }

    #[retry(policy = "periodic(1s).with_full_jitter().max_retries(4)", rerun)]
    async fn jittered(&self) -> Result<(), String> {
        fail()
    }

    #[retry(policy = "periodic(1s).within(10s)", rerun)]
    async fn timed(&self) -> Result<(), String> {
        pause(3000).await;
        fail()
    }

    async fn beside_another(&self) {
        let other = async {
            pause(1500).await;
            info!("other");
        };
        zip(self.awaiting(), other).await.0.unwrap_err();
    }

    async fn timing_out(&self) -> bool {
        #[retry(policy = "periodic(1s).max_retries(1)", rerun, timeout = "2s")]
        async fn hang() -> io::Result<()> {
            info!("attempt");
            pause(60_000).await;
            Ok(())
        }
        let result = hang().await;
        info!("gave up");
        result.is_err_and(|error| error.kind() == io::ErrorKind::TimedOut)
    }

    #[retry(policy = "periodic(5s).max_retries(1)", rerun, rule = "base")]
    async fn tuned(&self) -> Result<(), String> {
        fail()
    }

    async fn by_a_host_rule(&self) -> Result<(), String> {
        let rule = golem::by_name("base").unwrap().unwrap();
        rule.strategy().schedule().retry_async(|| async { fail() }).await
    }

    async fn by_a_built_policy(&self) -> Result<(), String> {
        let policy = Policy::periodic(Duration::from_secs(4)).max_retries(1);
        policy.retry_async(|| async { fail() }).await
    }

    fn delays(&self) -> String {
        let policy = retry_policy!(periodic(1s).with_full_jitter().max_retries(3));
        format!("{:?}", policy.delays().collect::<Vec<_>>())
    }
}
