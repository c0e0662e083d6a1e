use semantic_retry::retry;

#[retry(policy = "waits(1s, 5s)")]
fn case_1() {}

#[retry(policy = "waits([1s, 5, 30s])")]
fn case_2() {}

#[retry(policy = "waits([1s; 3])")]
fn case_3() {}

#[retry(policy = "waits()")]
fn case_4() {}

#[retry(policy = "delays([1s, 5s])")]
fn case_5() {}

fn main() {}
