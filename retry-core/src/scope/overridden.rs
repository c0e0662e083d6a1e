//! A future, a stream or an iterator that does its work under an override.

use super::{Override, frame::Innermost, hosted::Hosted};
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
    pub struct Overridden<T, Then> {
        site: &'static Override,
        #[pin]
        lazy: T,
        then: Then,
        hosted: Hosted,
    }
}

impl<T, Then> Overridden<T, Then> {
    #[inline]
    pub(super) fn new(site: &'static Override, lazy: T, then: Then) -> Self {
        Self { site, lazy, then, hosted: Hosted::default() }
    }

    /// A Golem host keeps the rule while the value is pending. It must not have it between a
    /// stream's items, when the consumer makes calls of its own.
    #[inline]
    fn poll_covered<R>(self: Pin<&mut Self>, poll: impl FnOnce(Pin<&mut T>) -> Poll<R>) -> Poll<R> {
        let this = self.project();
        this.hosted.begin(this.site);
        let _innermost = Innermost::set(Some(this.site));
        let polled = poll(this.lazy);
        if polled.is_ready() {
            this.hosted.end();
        }
        polled
    }

    #[inline]
    fn finish<Given, Output>(&self, given: Given) -> Output
    where
        Then: Fn(&'static Override, Given) -> Output,
    {
        (self.then)(self.site, given)
    }
}

impl<T: Future, Then: Fn(&'static Override, T::Output) -> R, R> Future for Overridden<T, Then> {
    type Output = R;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<R> {
        self.as_mut().poll_covered(|future| future.poll(cx)).map(|output| self.finish(output))
    }
}

impl<T: Stream, Then: Fn(&'static Override, T::Item) -> R, R> Stream for Overridden<T, Then> {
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

impl<T: Iterator, Then: Fn(&'static Override, T::Item) -> R, R> Iterator for Overridden<T, Then> {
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

impl<T: DoubleEndedIterator, Then: Fn(&'static Override, T::Item) -> R, R> DoubleEndedIterator
    for Overridden<T, Then>
{
    #[inline]
    fn next_back(&mut self) -> Option<R> {
        self.site.run(|| self.lazy.next_back()).map(|item| self.finish(item))
    }
}

impl<T: ExactSizeIterator, Then> ExactSizeIterator for Overridden<T, Then> where Self: Iterator {}

impl<T: FusedIterator, Then> FusedIterator for Overridden<T, Then> where Self: Iterator {}

impl<T: FusedFuture, Then> FusedFuture for Overridden<T, Then>
where
    Self: Future,
{
    fn is_terminated(&self) -> bool {
        self.lazy.is_terminated()
    }
}

impl<T: FusedStream, Then> FusedStream for Overridden<T, Then>
where
    Self: Stream,
{
    fn is_terminated(&self) -> bool {
        self.lazy.is_terminated()
    }
}

impl<T: Clone, Then: Clone> Clone for Overridden<T, Then> {
    fn clone(&self) -> Self {
        Self::new(self.site, self.lazy.clone(), self.then.clone())
    }
}

impl<T: fmt::Debug, Then> fmt::Debug for Overridden<T, Then> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lazy.fmt(f)
    }
}
