//! A replica on a subject.

use std::cell::Cell;
use std::convert::Infallible;
use std::time::{Duration, Instant};

use asas_core::{Feed, Operator, Replica, ReplicaId, Slot};
use futures_util::StreamExt;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::wire::{Address, ToReplica, ToUpstream, Work, decode_tuple, encode};
use super::{Cluster, Error};

/// A replica that has heard nothing for this long offers itself to upstream.
const OFFER_AFTER: Duration = Duration::from_millis(50);

impl Cluster {
    /// Runs `operator` as a spare, the standby or the primary, as upstream decides, until the
    /// future is dropped. No two running replicas may share an `id`.
    ///
    /// It holds up to `held_outputs` undelivered outputs, and at least one. Leave room for those of
    /// one full upstream queue. The operator runs on this task and is timed, for upstream's
    /// estimate of recovery; one tuple must take well under the detection time.
    ///
    /// # Errors
    ///
    /// An output that cannot be encoded or is too large, or a failure of the client.
    pub async fn run_replica<O>(
        &self,
        id: ReplicaId,
        operator: O,
        held_outputs: usize,
    ) -> Result<Infallible, Error>
    where
        O: Operator<Input: DeserializeOwned, Output: Serialize>,
    {
        let storage =
            Vec::from_iter(std::iter::repeat_with(Slot::default).take(held_outputs.max(1)));
        let mut replica = Replica::new(id, Timed { operator, work: Cell::default() }, storage);
        let mut inbox = self.subscribe(Address::Replica(id)).await?;
        loop {
            let offer = ToUpstream::Available { id, stream: replica.epoch().stream };
            self.publish(Address::Upstream, encode(&offer)?).await?;
            while let Ok(message) = tokio::time::timeout(OFFER_AFTER, inbox.next()).await {
                let payload = message.ok_or(Error::Closed)?.payload;
                let result = match self.open(&payload) {
                    Some(ToReplica::Feed(feed)) => {
                        self.tuples_of::<O::Input>(feed).map(|it| replica.receive(it))
                    }
                    Some(ToReplica::Ack(ack)) => Some(replica.acknowledge(ack)),
                    None => None,
                };
                result.and_then(|result| self.accepted(result));

                while let Some(output) = replica.poll_output().map(|output| encode(&output)) {
                    self.publish(Address::Sink, output?).await?;
                }
                if let Some(status) = replica.poll_status() {
                    let status = ToUpstream::Status(status, replica.operator().work.take());
                    self.publish(Address::Upstream, encode(&status)?).await?;
                }
                // The client writes from another task. The status must leave before the next
                // feed's work begins, or a long replay would look like death.
                tokio::task::yield_now().await;
            }
        }
    }

    /// Decodes all of a feed's tuples, or refuses the feed.
    fn tuples_of<T: DeserializeOwned>(&self, feed: Feed<Vec<&[u8]>>) -> Option<Feed<Vec<T>>> {
        let tuples: Result<_, _> = feed.tuples.iter().copied().map(decode_tuple).collect();
        tuples.map(|tuples| feed.map(|_| tuples)).map_err(&*self.notify).ok()
    }
}

struct Timed<O> {
    operator: O,
    work: Cell<Work>,
}

impl<O: Operator> Operator for Timed<O> {
    type Input = O::Input;
    type Output = O::Output;
    type Outputs = O::Outputs;

    fn process(&mut self, sequence: u64, input: &O::Input) -> O::Outputs {
        let start = Instant::now();
        let outputs = self.operator.process(sequence, input);
        let work = self.work.get_mut();
        work.tuples += 1;
        work.nanos += start.elapsed().as_nanos() as u64;
        outputs
    }

    fn oldest_needed(&self) -> Option<u64> {
        self.operator.oldest_needed()
    }

    fn reset(&mut self) {
        self.operator.reset();
    }
}
