//! What the calls inside a retry layer tell it, so that nested retries add up and do not multiply.
//!
//! Say `outer` calls `inner`, each has three retries, and the server is down. In the first attempt
//! of `outer`, `inner` makes four attempts, and writes in the ledger of `outer` that it gave up. In
//! each later attempt of `outer`, `inner` finds that entry and makes one. That is 7 in all, not 16.

use crate::{
    Value,
    lock::lock,
    model::{CallName, Nanos},
    time::{Mode, Moment},
};
use std::{mem, sync::Mutex};

/// Bounds a call that meets ever more failing targets. One that is not listed keeps its retries.
const MAX_CALLS: usize = 1024;
/// After a minute, what happened to an inner call says little of the next one.
const MEMORY: Nanos = 60_000_000_000;

/// An inner call's last failure, if that came with a hint.
#[derive(Debug)]
struct HintedFailure {
    /// Its `status-code` or `grpc-code`.
    code: Value<'static>,
    hint: Nanos,
    /// When the call gave up, on the async clock.
    at: Moment,
}

/// The record of one call that has other calls inside it.
#[derive(Debug, Default)]
pub(crate) struct Ledger(Mutex<Entries>);

#[derive(Debug, Default)]
struct Entries {
    /// The calls that have used up their retries in this attempt.
    gave_up: Tally,
    /// Those that did in the last attempt, and have not been cut short for it yet.
    to_cut: Tally,
    cuts_end: Option<(Mode, Moment)>,
    /// That of the last inner call to give up in this attempt.
    hinted: Option<HintedFailure>,
    /// The end of an inner call's wait for a hint. A hedge would not help before then.
    waiting_until: Option<Moment>,
    /// For attached tasks, which the deadline binds only until the call returns.
    deadline: Option<Moment>,
}

#[derive(Debug, Default)]
struct Tally(Vec<(CallName, u32)>);

impl Tally {
    fn count(&mut self, name: &CallName) -> Option<&mut u32> {
        self.0.iter_mut().find(|(known, _)| known == name).map(|(_, count)| count)
    }

    fn add(&mut self, name: &CallName) {
        match self.count(name) {
            Some(count) => *count = count.saturating_add(1),
            None => self.0.extend((self.0.len() < MAX_CALLS).then(|| (name.clone(), 1))),
        }
    }
}

impl Ledger {
    /// The layer starts another attempt. With `cut_from`, which is the time now, the calls that gave
    /// up in the last one get a single attempt in it.
    pub fn next_attempt(&self, cut_from: Option<(Mode, Moment)>) {
        let mut entries = lock(&self.0);
        entries.to_cut = mem::take(&mut entries.gave_up);
        entries.cuts_end = cut_from.map(|(mode, now)| (mode, now.plus(MEMORY)));
        (entries.hinted, entries.waiting_until) = (None, None);
    }

    /// The layer has returned, and binds no attached task any more.
    pub fn close(&self) {
        *lock(&self.0) = Entries::default();
    }

    /// Whether a call of this name is to make a single attempt. True is said once for each that
    /// gave up.
    pub fn take_cut(&self, name: &CallName) -> bool {
        let mut entries = lock(&self.0);
        let is_recent = entries.cuts_end.is_some_and(|(mode, end)| mode.now() < end);
        let left = entries.to_cut.count(name).filter(|left| is_recent && **left > 0);
        left.map(|left| *left -= 1).is_some()
    }

    /// Undoes [`take_cut`](Self::take_cut), for a call that would not have retried anyway.
    pub fn return_cut(&self, name: &CallName) {
        lock(&self.0).to_cut.count(name).into_iter().for_each(|left| *left += 1);
    }

    /// An inner call gave up. It is named if it had used up its retries. `hinted` is the code and
    /// the hint of its failure, and the time now.
    pub fn gave_up(&self, used_up: Option<&CallName>, hinted: Option<&(Value<'_>, Nanos, Moment)>) {
        let mut entries = lock(&self.0);
        used_up.into_iter().for_each(|name| entries.gave_up.add(name));
        entries.hinted = hinted.map(|&(ref code, hint, at)| HintedFailure {
            code: code.clone().into_owned(),
            hint,
            at,
        });
    }

    /// Whether a success could change anything here.
    pub fn lists_calls(&self) -> bool {
        let entries = lock(&self.0);
        !(entries.gave_up.0.is_empty() && entries.to_cut.0.is_empty())
    }

    /// An inner call succeeded, so those of its name have their retries again.
    pub fn succeeded(&self, name: &CallName) {
        let entries = &mut *lock(&self.0);
        for tally in [&mut entries.gave_up, &mut entries.to_cut] {
            tally.0.retain(|(known, _)| known != name);
        }
    }

    /// What is left of the hint of the last inner give-up, if that failure had this `code`. Only then is
    /// the layer's own failure likely to be the same one, as after `error_for_status()`.
    pub fn hint_for(&self, code: &Value<'_>, now: Moment) -> Option<Nanos> {
        let entries = lock(&self.0);
        let last =
            entries.hinted.as_ref().filter(|it| it.code == *code && now.since(it.at) < MEMORY)?;
        Some(last.hint.saturating_sub(now.since(last.at)))
    }

    pub fn waits_out_hint(&self, until: Moment) {
        lock(&self.0).waiting_until = Some(until);
    }

    pub fn hint_being_waited_out(&self) -> Option<Moment> {
        lock(&self.0).waiting_until
    }

    pub fn deadline(&self) -> Moment {
        lock(&self.0).deadline.unwrap_or(Moment::NEVER)
    }

    pub fn tighten_deadline(&self, moment: Moment) {
        let deadline = &mut lock(&self.0).deadline;
        *deadline = Some(deadline.map_or(moment, |deadline| deadline.min(moment)));
    }
}
