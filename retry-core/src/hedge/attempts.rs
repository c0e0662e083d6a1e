//! The attempts of one group that are running.

use super::stats::Counters;
use crate::time::Moment;
use pin_project_lite::pin_project;
use std::{
    pin::Pin,
    task::{Context, Poll},
};

/// An attempt that is no longer running.
#[derive(Clone, Copy)]
pub(super) enum Ended {
    First,
    /// With the place that it had among the hedges.
    Hedge(usize),
}

pin_project! {
    /// The first is held in place, so that a call that is not hedged allocates nothing for it.
    pub(super) struct Attempts<F> {
        #[pin]
        first: Option<F>,
        first_expires: Moment,
        // Oldest first, which is also the order in which they expire.
        hedges: Vec<(Pin<Box<F>>, Moment)>,
    }
}

impl<F: Future> Attempts<F> {
    #[inline]
    pub fn new(first: F, expires: Moment) -> Self {
        Self { first: Some(first), first_expires: expires, hedges: Vec::new() }
    }

    pub fn add(self: Pin<&mut Self>, hedge: F, expires: Moment) {
        self.project().hedges.push((Box::pin(hedge), expires));
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.first.is_none() && self.hedges.is_empty()
    }

    /// Takes out the oldest attempt that has finished.
    #[inline]
    pub fn take_finished(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Option<(Ended, F::Output)> {
        let mut this = self.project();
        if let Some(Poll::Ready(outcome)) = this.first.as_mut().as_pin_mut().map(|it| it.poll(cx)) {
            this.first.set(None);
            return Some((Ended::First, outcome));
        }
        for place in 0..this.hedges.len() {
            if let Poll::Ready(outcome) = this.hedges[place].0.as_mut().poll(cx) {
                this.hedges.remove(place);
                return Some((Ended::Hedge(place), outcome));
            }
        }
        None
    }

    /// When the oldest attempt expires.
    #[inline]
    pub fn next_expiry(&self) -> Moment {
        match self.first {
            Some(_) => self.first_expires,
            None => self.hedges.first().map_or(Moment::NEVER, |(_, expires)| *expires),
        }
    }

    pub fn cancel_oldest(self: Pin<&mut Self>) -> Ended {
        let mut this = self.project();
        if this.first.is_some() {
            this.first.set(None);
            return Ended::First;
        }
        this.hedges.remove(0);
        Ended::Hedge(0)
    }

    /// Counts those that `last` has beaten. The older ones were polled just before it.
    #[cold]
    pub fn count_losers(
        self: Pin<&mut Self>,
        last: Ended,
        counters: &Counters,
        cx: &mut Context<'_>,
    ) {
        let this = self.project();
        if this.first.is_some() {
            counters.cancelled.count();
        }
        let older = if let Ended::Hedge(place) = last { place } else { 0 };
        for (place, (loser, _)) in this.hedges.iter_mut().enumerate() {
            let is_late = place >= older && loser.as_mut().poll(cx).is_ready();
            if is_late { &counters.late } else { &counters.cancelled }.count();
        }
    }
}
