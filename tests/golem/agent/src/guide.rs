use golem_rust::{agent_definition, agent_implementation};
use semantic_retry::{golem, retry, retry_policy};

#[agent_definition]
pub trait Inventory {
    fn new() -> Self;
    async fn restock(&mut self) -> Result<u32, String>;
    async fn quote(&mut self) -> Result<u32, String>;
}

struct Warehouse {
    supplier: Supplier,
}

#[agent_implementation]
impl Inventory for Warehouse {
    fn new() -> Self {
        // The agent keeps this rule.
        golem::set(retry_policy!(
            named("secure", exponential(200ms).max_retries(5))
                .with_priority(10)
                .applies_when(uri_scheme == https)
        ))
        .expect("a host can express this rule");
        Self { supplier: Supplier::default() }
    }

    // The body runs once. The host retries the calls inside it by this policy.
    #[retry(policy = "exponential(50ms).with_jitter(100%).max_retries(10)")]
    async fn restock(&mut self) -> Result<u32, String> {
        self.supplier.order().await
    }

    // The body itself runs again after an `Err`.
    #[retry(policy = "exponential(100ms).max_retries(4)", rerun)]
    async fn quote(&mut self) -> Result<u32, String> {
        self.supplier.price().await
    }
}

// The manual shows this file down to here.

#[derive(Default)]
struct Supplier {
    asked: u32,
}

impl Supplier {
    async fn order(&mut self) -> Result<u32, String> {
        log::info!("ordering");
        Ok(12)
    }

    async fn price(&mut self) -> Result<u32, String> {
        self.asked += 1;
        if self.asked < 4 { Err("busy".into()) } else { Ok(250) }
    }
}
