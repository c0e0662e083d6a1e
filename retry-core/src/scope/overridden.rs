//! A future, a stream or an iterator that does its work under an override.

use super::{Override, hosted::Hosted};
use futures_core::{FusedFuture, FusedStream, Stream};
use pin_project_lite::pin_project;
use std::{
    fmt,
    iter::FusedIterator,
    pin::Pin,
    task::{Context, Poll},
};

pin_project! {
    /// See [`Override::cover`].
    #[must_use = "this does nothing until it is awaited or iterated"]
    pub struct Overridden<O, T, Then> {
        site: O,
        #[pin]
        lazy: T,
        then: Then,
        hosted: Hosted,
    }
}

impl<O: Override, T, Then> Overridden<O, T, Then> {
    #[inline]
    pub(super) fn new(site: O, lazy: T, then: Then) -> Self {
        Self { site, lazy, then, hosted: Hosted::default() }
    }

    /// A Golem host keeps the rule while the value is pending. It must not have it between a
    /// stream's items, when the consumer makes calls of its own.
    #[inline]
    fn poll_covered<R>(self: Pin<&mut Self>, poll: impl FnOnce(Pin<&mut T>) -> Poll<R>) -> Poll<R> {
        let this = self.project();
        this.hosted.begin(this.site);
        let _in_force = this.site.put_in_force();
        let polled = poll(this.lazy);
        if polled.is_ready() {
            this.hosted.end();
        }
        polled
    }

    #[inline]
    fn finish<Given, Output>(&self, given: Given) -> Output
    where
        Then: Fn(&O, Given) -> Output,
    {
        (self.then)(&self.site, given)
    }
}

impl<O: Override, T: Future, Then: Fn(&O, T::Output) -> R, R> Future for Overridden<O, T, Then> {
    type Output = R;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<R> {
        self.as_mut().poll_covered(|future| future.poll(cx)).map(|output| self.finish(output))
    }
}

impl<O: Override, T: Stream, Then: Fn(&O, T::Item) -> R, R> Stream for Overridden<O, T, Then> {
    type Item = R;

    #[inline]
    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<R>> {
        let polled = self.as_mut().poll_covered(|stream| stream.poll_next(cx));
        polled.map(|next| next.map(|item| self.finish(item)))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.lazy.size_hint()
    }
}

impl<O: Override, T: Iterator, Then: Fn(&O, T::Item) -> R, R> Iterator for Overridden<O, T, Then> {
    type Item = R;

    #[inline]
    fn next(&mut self) -> Option<R> {
        self.site.run(|| self.lazy.next()).map(|item| self.finish(item))
    }

    #[inline]
    fn nth(&mut self, skipped: usize) -> Option<R> {
        self.site.run(|| self.lazy.nth(skipped)).map(|item| self.finish(item))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.lazy.size_hint()
    }
}

impl<O: Override, T: DoubleEndedIterator, Then: Fn(&O, T::Item) -> R, R> DoubleEndedIterator
    for Overridden<O, T, Then>
{
    #[inline]
    fn next_back(&mut self) -> Option<R> {
        self.site.run(|| self.lazy.next_back()).map(|item| self.finish(item))
    }
}

impl<O: Override, T: ExactSizeIterator, Then> ExactSizeIterator for Overridden<O, T, Then> where
    Self: Iterator
{
}

impl<O: Override, T: FusedIterator, Then> FusedIterator for Overridden<O, T, Then> where
    Self: Iterator
{
}

impl<O: Override, T: FusedFuture, Then> FusedFuture for Overridden<O, T, Then>
where
    Self: Future,
{
    fn is_terminated(&self) -> bool {
        self.lazy.is_terminated()
    }
}

impl<O: Override, T: FusedStream, Then> FusedStream for Overridden<O, T, Then>
where
    Self: Stream,
{
    fn is_terminated(&self) -> bool {
        self.lazy.is_terminated()
    }
}

impl<O: Override, T: Clone, Then: Clone> Clone for Overridden<O, T, Then> {
    fn clone(&self) -> Self {
        Self::new(self.site.clone(), self.lazy.clone(), self.then.clone())
    }
}

impl<O, T: fmt::Debug, Then> fmt::Debug for Overridden<O, T, Then> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lazy.fmt(f)
    }
}
