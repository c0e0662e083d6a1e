use semantic_retry::{GaveUp, rerun, retry, retry_policy};
use std::{future::ready, sync::Mutex};

struct Opaque;

fn fetch() -> Result<u8, String> {
    Ok(1)
}

#[retry(policy = "never()", rerun, report)]
fn report_without_its_type() -> Result<u8, String> {
    fetch()
}

#[retry(policy = "never()", rerun)]
fn its_type_without_report() -> Result<u8, GaveUp<String>> {
    fetch()
}

#[retry(policy = "never()", rerun, log_error)]
fn nothing_to_print() -> Result<u8, Opaque> {
    Ok(1)
}

#[retry(policy = "never()", rerun, until = |n| *n > 1, or_last, observe = |_, _| {})]
fn no_error_to_observe() -> Result<u8, Opaque> {
    Ok(1)
}

async fn not_awaited() {
    let _ = rerun!(policy = "never()", ready(fetch()));
}

fn not_a_result() {
    let _ = rerun!(policy = "never()", fetch().ok());
}

fn unclassified() {
    let _ = rerun!("1".parse::<u8>());
}

fn text_for_a_policy(text: String) {
    let _ = rerun!(policy = text, fetch());
}

async fn number_for_a_duration(seconds: u64) {
    let _ = rerun!(timeout = seconds, ready(fetch()).await);
}

fn number_for_a_budget(retries: u32) {
    let _ = rerun!(budget = retries, fetch());
}

fn flag_for_a_signal(is_stopped: bool) {
    let _ = rerun!(stop_on = is_stopped, fetch());
}

fn step_not_awaited() {
    let _ = rerun!(before_retry = ready(()), fetch());
}

fn step_with_a_foreign_error() {
    let _ = rerun!(before_retry = Err::<(), _>(Opaque), fetch());
}

fn observer_with_one_argument() {
    let _ = rerun!(observe = |event| drop(event), fetch());
}

fn reset_without_an_answer() {
    let _ = rerun!(reset_when = |error| error.len(), fetch());
}

fn wait_without_some() {
    let _ = rerun!(wait_from = |_, planned| planned * 2, fetch());
}

fn attempt_outside_the_body() {
    let _ = rerun!(attempt = n, on_retry = |_, _| println!("{}", n), fetch().map(|_| n));
}

fn schedule_that_cannot_be_copied(count: Mutex<u32>) {
    let schedule = retry_policy!(never()).schedule().on_event(move |_| *count.lock().unwrap() += 1);
    let _ = schedule.retry_async(|| ready(fetch()));
}

fn one_future_for_many_calls() {
    let _ = retry_policy!(never()).schedule().stop_on(ready(()));
}

fn main() {}
