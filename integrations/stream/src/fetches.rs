//! Starts futures from the input, and collects their outputs in order.

use std::collections::VecDeque;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures_util::stream::{Fuse, FuturesOrdered, Stream, StreamExt};
use pin_project_lite::pin_project;

/// What the futures of the stream `S` yield.
pub(crate) type Output<S> = <<S as Stream>::Item as Future>::Output;

/// What one [`Fetches::advance`] did.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Progress {
    pub(crate) started: u32,
    pub(crate) delivered: u32,
    /// The input had fewer futures than were wanted.
    pub(crate) input_dry: bool,
}

pin_project! {
    pub(crate) struct Fetches<S>
    where
        S: Stream,
        S::Item: Future,
    {
        #[pin]
        input: Fuse<S>,
        // This holds an output back until all before it are done, so it is not yet stock.
        running: FuturesOrdered<S::Item>,
    }
}

impl<S: Stream<Item: Future>> Fetches<S> {
    pub(crate) fn new(input: S) -> Self {
        Self { input: input.fuse(), running: FuturesOrdered::new() }
    }

    /// Starts up to `wanted` futures, polls all that can run, and appends the outputs now in order.
    pub(crate) fn advance(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        wanted: u32,
        outputs: &mut VecDeque<Output<S>>,
    ) -> Progress {
        let mut this = self.project();
        let mut progress = Progress::default();
        while progress.started < wanted {
            let Poll::Ready(Some(future)) = this.input.as_mut().poll_next(context) else {
                progress.input_dry = true;
                break;
            };
            this.running.push_back(future);
            progress.started += 1;
        }
        while !this.running.is_empty()
            && let Poll::Ready(Some(output)) = this.running.poll_next_unpin(context)
        {
            outputs.push_back(output);
            progress.delivered += 1;
        }
        progress
    }

    /// Whether every output has been collected.
    pub(crate) fn is_done(&self) -> bool {
        self.input.is_done() && self.running.is_empty()
    }

    /// Bounds on the outputs still to come, plus `collected`.
    pub(crate) fn size_hint(&self, collected: usize) -> (usize, Option<usize>) {
        let (least, most) =
            if self.input.is_done() { (0, Some(0)) } else { self.input.size_hint() };
        let held = collected + self.running.len();
        (least.saturating_add(held), most.and_then(|most| most.checked_add(held)))
    }
}
