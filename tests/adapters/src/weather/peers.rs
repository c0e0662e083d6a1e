//! The peers' throttles, as policies for tower's own retry layer. They make the scenario's waits
//! and honour `Retry-After` as we do, so that only the throttle differs.

use http::{Request, Response};
use semantic_retry::{Policy, Sequence};
use std::{
    sync::{Arc, Mutex},
    time::Duration,
};
use tokio::time::{Instant, Sleep, sleep};
use tower::retry::budget::{Budget, TpsBudget};

pub(super) enum Throttle {
    Aws(u32),
    Grpc(f64),
    Tower(TpsBudget),
}

impl Throttle {
    fn note_call(&self) {
        if let Self::Tower(budget) = self {
            budget.deposit();
        }
    }

    fn note_answer(&mut self, is_success: bool, is_retry: bool) {
        match self {
            Self::Aws(tokens) if is_success => {
                *tokens = 500.min(*tokens + if is_retry { 5 } else { 1 })
            }
            Self::Grpc(tokens) => {
                *tokens = (*tokens + if is_success { 0.1 } else { -1.0 }).clamp(0.0, 100.0);
            }
            _ => {}
        }
    }

    fn allows_retry(&mut self) -> bool {
        match self {
            Self::Aws(tokens) => tokens.checked_sub(5).map(|left| *tokens = left).is_some(),
            Self::Grpc(tokens) => *tokens > 50.0,
            Self::Tower(budget) => budget.withdraw(),
        }
    }
}

/// tower gives each call a clone.
#[derive(Clone)]
pub(super) struct Peer {
    throttle: Arc<Mutex<Throttle>>,
    waits: Sequence,
    started: Option<Instant>,
    is_retry: bool,
}

impl Peer {
    pub fn new(policy: &Policy, throttle: Throttle) -> Self {
        let throttle = Arc::new(Mutex::new(throttle));
        Self { throttle, waits: policy.sequence(), started: None, is_retry: false }
    }
}

impl<E> tower::retry::Policy<Request<()>, Response<()>, E> for Peer {
    type Future = Sleep;

    fn retry(
        &mut self,
        _: &mut Request<()>,
        outcome: &mut Result<Response<()>, E>,
    ) -> Option<Sleep> {
        let (status, mut throttle) =
            (outcome.as_ref().ok()?.status(), self.throttle.lock().unwrap());
        throttle.note_answer(status == 200, std::mem::replace(&mut self.is_retry, true));
        if status == 200 {
            return None;
        }
        let wait = self.waits.next_delay(self.started?.elapsed(), &(), fastrand::f64)?;
        let hint = if status == 429 { 1.0 + 0.2 * fastrand::f64() } else { 0.0 };
        throttle.allows_retry().then(|| sleep(wait.max(Duration::from_secs_f64(hint))))
    }

    fn clone_request(&mut self, request: &Request<()>) -> Option<Request<()>> {
        if self.started.is_none() {
            self.started = Some(Instant::now());
            self.throttle.lock().unwrap().note_call();
        }
        Some(request.clone())
    }
}
