//! A program of its own, because it counts what the allocator holds.

use semantic_retry::{
    reqwest::{RetryMiddleware, SendResumable},
    testing::VirtualClock,
};
use semantic_retry_adapter_tests::files::{Server, Serving, WHOLE, cut_after, holds};

const LENGTH: u64 = 1 << 30;

#[tokio::main(flavor = "current_thread")]
async fn download() {
    let mut random = fastrand::Rng::with_seed(9);
    let cut =
        |place| Serving { resets: place % 4 == 0, ..cut_after(random.u64(1 << 20..10 << 20)) };
    let server = Server::start(LENGTH, (0..100).map(cut).chain([WHOLE]).collect::<Vec<_>>());
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let client =
        reqwest_middleware::ClientBuilder::new(client).with(RetryMiddleware::new()).build();

    let sending = client.get(&server.url).send_resumable();
    let (mut response, mut received) = (VirtualClock::new().run_async(sending).await.unwrap(), 0);
    while let Some(chunk) = response.chunk().await.unwrap() {
        assert!(holds(received, &chunk), "wrong bytes after {received}");
        received += chunk.len() as u64;
    }
    assert_eq!((received, server.heads.count()), (LENGTH, 101));
    let extra = server.sent.all().iter().sum::<u64>() - LENGTH;
    println!("{extra} bytes were sent twice");
    assert!(extra < LENGTH / 100);
}

#[test]
fn a_gibibyte_that_is_cut_a_hundred_times_arrives_whole_in_constant_memory() {
    let most_held = allocation_counter::measure(download).bytes_max;
    println!("{most_held} bytes were held at most");
    assert!(most_held < 8 << 20);
}
