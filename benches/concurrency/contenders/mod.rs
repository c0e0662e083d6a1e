//! Singleflight and two published crates, behind one trait.

use semantic_retry::Singleflight;

pub const NAMES: [&str; 3] = ["semantic-retry", "async_singleflight", "singleflight-async"];

pub trait Contender: Default + Sync + 'static {
    async fn call(&self, key: u64, work: impl Future<Output = u64> + Send + 'static) -> u64;
}

pub type Ours = Singleflight<u64, u64>;
pub type Group = async_singleflight::Group<u64, u64, ()>;
pub type Flight = singleflight_async::SingleFlight<u64, u64>;

impl Contender for Ours {
    async fn call(&self, key: u64, work: impl Future<Output = u64> + Send + 'static) -> u64 {
        self.run_async(key, || work).await
    }
}

impl Contender for Group {
    async fn call(&self, key: u64, work: impl Future<Output = u64> + Send + 'static) -> u64 {
        self.work(&key, async { Ok(work.await) }).await.unwrap()
    }
}

impl Contender for Flight {
    async fn call(&self, key: u64, work: impl Future<Output = u64> + Send + 'static) -> u64 {
        self.work(key, || work).await
    }
}

/// Evaluates `$function::<C>(…)` for each contender.
macro_rules! each {
    ($function:ident($($argument:expr),*)) => {
        vec![$function::<contenders::Ours>($($argument),*), $function::<contenders::Group>($($argument),*), $function::<contenders::Flight>($($argument),*)]
    };
}

pub(crate) use each;
