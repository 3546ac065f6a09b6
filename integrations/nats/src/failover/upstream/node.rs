//! An [`Upstream`] with a clock, a connection and failure detection by heartbeat.

use std::num::NonZeroU64;
use std::ops::Range;
use std::time::{Duration, Instant};

use asas_core::{AgeLimit, Alert, MembershipError, QueueError, Refusal, ReplicaId, Role, Rule};
use asas_core::{SnapshotPlanner, Status};

use super::clock::Clock;
use super::overhead::Overhead;
use super::samples::Samples;
use super::{Upstream, patience};
use crate::failover::codec::Encoded;
use crate::failover::wire::{Address, Packet, ToReplica, ToUpstream, Work, framed_bytes};
use crate::failover::{Cluster, Error, Notice};

/// Long enough for any spare to have offered itself.
const SPARES_WITHIN: Duration = Duration::from_millis(500);

/// A replay that is being timed.
struct Replay {
    sequences: Range<u64>,
    start: Instant,
    estimate: Duration,
}

pub(super) struct Node<'a, R: Rule> {
    cluster: &'a Cluster,
    pub(super) upstream: Upstream<R>,
    planner: Option<SnapshotPlanner>,
    age_limit: Option<AgeLimit>,
    clock: Clock,
    replay: Option<Replay>,
    /// When the standby was attached, or part of a snapshot was last fetched for it.
    turn_from: Instant,
    samples: Samples,
    /// When and why the primary stopped, if it has said so.
    stopped: Option<(Instant, String)>,
    delivered_any: bool,
    /// Those that the user has been told of.
    alerts: Vec<Alert>,
    overhead: Overhead,
}

impl<'a, R: Rule> Node<'a, R> {
    pub(super) fn new(cluster: &'a Cluster, upstream: Upstream<R>) -> Self {
        let settings = upstream.queue().settings();
        let clock = Clock::start(settings.ticks_per_second());
        let in_ticks = |age| NonZeroU64::new(clock.ticks(age)).unwrap_or(NonZeroU64::MIN);
        if let Some(standby) = upstream.standby() {
            (cluster.notify)(Notice::StandbyAttached { standby: standby.id });
        }
        Self {
            cluster,
            upstream,
            planner: cluster.planner.clone(),
            age_limit: cluster.age_limit.map(in_ticks).map(AgeLimit::new),
            clock,
            turn_from: Instant::now(),
            samples: Samples::default(),
            replay: None,
            stopped: None,
            delivered_any: false,
            alerts: Vec::new(),
            overhead: Overhead::at_least(settings.overhead_bytes()),
        }
    }

    /// Hands the tuple back while the queue is full.
    pub(super) fn push(&mut self, tuple: Encoded) -> Result<Option<Encoded>, Error> {
        let (bytes, limit) = (framed_bytes(&tuple.bytes), self.cluster.feed_bytes());
        if bytes > limit {
            return Err(Error::TooLarge { bytes, limit });
        }
        if self.planner.is_some() {
            self.samples.consider(&tuple);
        }
        match self.upstream.push(self.clock.now(), tuple, bytes as u32, None) {
            Ok(_) => Ok(None),
            Err(refused) if refused.error == QueueError::Full => Ok(Some(refused.item)),
            Err(refused) => Err(Error::Queue(refused.error)),
        }
    }

    /// Does all that is due.
    pub(super) async fn act(&mut self) -> Result<(), Error> {
        let now = self.clock.now();
        while let Some(fetch) =
            self.planner.as_mut().and_then(|it| it.poll_fetch(now, &mut self.upstream))
        {
            if fetch.part.is_some() {
                self.turn_from = Instant::now();
            }
            let packet = Packet::of(&ToReplica::<()>::Fetch(fetch))?;
            self.cluster.publish(Address::Replica(fetch.to), packet).await?;
        }
        if let Some(age_limit) = &mut self.age_limit {
            age_limit.poll(now, &mut self.upstream);
        }
        self.send_feeds().await?;
        if self.replace_the_silent()? {
            self.send_feeds().await?;
        }
        let alerts = self.upstream.alerts();
        let alerts = alerts.chain(self.planner.as_ref().and_then(|it| it.alert(&self.upstream)));
        let alerts =
            Vec::from_iter(alerts.chain(self.age_limit.as_ref().and_then(AgeLimit::alert)));
        self.cluster.tell_alerts(&self.alerts, &alerts);
        self.alerts = alerts;
        Ok(())
    }

    /// How long nothing more is due.
    pub(super) fn idle(&self) -> Duration {
        self.clock.duration(self.upstream.idle_ticks())
    }

    async fn send_feeds(&mut self) -> Result<(), Error> {
        let now = self.clock.now();
        loop {
            self.upstream.set_feed_bytes(self.cluster.feed_bytes() as u64);
            let Some(feed) = self.upstream.poll_feed(now) else { return Ok(()) };
            let (to, role, tuples) = (Address::Replica(feed.to), feed.role, feed.tuples.len());
            let tuple_bytes: usize = feed.tuples.clone().map(|it| framed_bytes(&it.bytes)).sum();
            let (codec, epoch, serial) = (self.cluster.codec, feed.epoch, feed.serial);
            let packet = Packet::feed(codec, feed)?;
            if role == Role::Standby {
                self.measure_overhead(self.cluster.delivered_bytes(to, &packet) - tuple_bytes);
                if let Some(sample) = self.samples.poll(serial) {
                    self.cluster.publish_or_lose(to, Packet::sample(codec, epoch, sample)?).await?;
                }
            }
            match self.cluster.publish(to, packet).await {
                // The server has just changed. This counts as a loss, and is sent again in parts.
                // One tuple has no parts, and would be lost for ever.
                Err(Error::TooLarge { .. }) if tuples > 1 => {}
                other => other?,
            }
        }
    }

    fn measure_overhead(&mut self, bytes: usize) {
        if let Some(settings) = self.overhead.measure(bytes, self.upstream.queue().settings()) {
            self.upstream.set_settings(settings);
        }
    }

    pub(super) fn receive(&mut self, payload: &[u8]) -> Result<(), Error> {
        match self.cluster.open(payload) {
            Some(ToUpstream::Available { id, stream }) => self.consider(id, stream),
            Some(ToUpstream::Status(status, work)) => return self.receive_status(status, work),
            Some(ToUpstream::Stopped { id, cause }) => {
                (self.cluster.notify)(Notice::ReplicaStopped { replica: id });
                if id == self.upstream.primary().id {
                    self.stopped = Some((Instant::now(), cause));
                } else if self.upstream.standby().is_some_and(|standby| standby.id == id) {
                    self.lose_standby(id);
                }
            }
            Some(ToUpstream::Receipt(receipt)) => {
                if let Some(planner) = &mut self.planner {
                    self.cluster.accepted(planner.receive(
                        self.clock.now(),
                        &mut self.upstream,
                        receipt,
                    ));
                }
            }
            None => {}
        }
        Ok(())
    }

    fn consider(&mut self, id: ReplicaId, stream: u64) {
        // When the state seems lost, each replica gets a turn to show that it has it. A turn lasts
        // as long as a transfer: the primary may only be saving, and would have to start again.
        let turn = self.clock.duration(self.upstream.queue().settings().detection_ticks());
        let has_had_its_turn =
            self.alerts.contains(&Alert::StateLost) && self.turn_from.elapsed() > turn;
        let is_wanted = self.upstream.standby().is_none_or(|it| it.id != id && has_had_its_turn);
        // One that has served a later stream would refuse this one.
        let is_fit = stream <= self.upstream.epoch().stream;
        if is_wanted && is_fit && self.upstream.attach_standby(self.clock.now(), id).is_ok() {
            self.turn_from = Instant::now();
            self.samples.start_again();
            (self.cluster.notify)(Notice::StandbyAttached { standby: id });
        }
    }

    fn receive_status(&mut self, status: Status, work: Work) -> Result<(), Error> {
        let (now, from_primary) = (self.clock.now(), status.from == self.upstream.primary().id);
        let result = self.upstream.receive(now, status);
        let is_reused =
            || self.upstream.alerts().any(|it| matches!(it, Alert::StreamReused { .. }));
        if result == Err(Refusal::Ahead) && is_reused() {
            if from_primary {
                return Err(Error::Queue(QueueError::StreamReused));
            }
            self.lose_standby(status.from);
        }
        if self.cluster.accepted(result).is_none() {
            return Ok(());
        }
        if !from_primary {
            self.samples.answered(status.serial);
        }
        let work_ticks = self.clock.ticks(Duration::from_nanos(work.nanos));
        self.upstream.measure_reprocess(now, work.tuples, work_ticks);
        self.delivered_any |= status.checkpoint.delivered.is_some();
        self.stopped.take_if(|_| from_primary);
        if let Some(Replay { sequences, start, estimate }) =
            self.replay.take_if(|replay| from_primary && status.next >= replay.sequences.end)
        {
            let tuples = sequences.end - sequences.start;
            (self.cluster.notify)(Notice::Recovered { tuples, replay: start.elapsed(), estimate });
        }
        Ok(())
    }

    /// Returns whether the standby was promoted.
    fn replace_the_silent(&mut self) -> Result<bool, Error> {
        let (primary, settings) = (self.upstream.primary(), self.upstream.queue().settings());
        let Some(standby) = self.upstream.standby() else {
            let is_hopeless = |at: &Instant| !self.delivered_any && at.elapsed() > SPARES_WITHIN;
            return match self.stopped.take_if(|(at, _)| is_hopeless(at)) {
                Some((_, cause)) => Err(Error::Replica { id: primary.id, cause }),
                None => Ok(false),
            };
        };
        let is_silent = |missed_heartbeats| u64::from(missed_heartbeats) >= patience(&settings);
        if is_silent(standby.missed_heartbeats) {
            self.lose_standby(standby.id);
        } else if is_silent(primary.missed_heartbeats) || self.stopped.is_some() {
            let replay_ticks = self.upstream.report().recovery_ticks - settings.detection_ticks();
            let sequences = match self.upstream.fail_over(self.clock.now()) {
                Err(MembershipError::StandbyNotReady) => return Ok(false),
                other => other.map_err(Error::Membership)?,
            };
            let estimate = self.clock.duration(replay_ticks);
            (self.replay, self.stopped) =
                (Some(Replay { sequences, start: Instant::now(), estimate }), None);
            (self.cluster.notify)(Notice::Promoted { deposed: primary.id, primary: standby.id });
            return Ok(true);
        }
        Ok(false)
    }

    fn lose_standby(&mut self, standby: ReplicaId) {
        self.upstream.detach_standby(self.clock.now());
        (self.cluster.notify)(Notice::StandbyLost { standby });
    }
}
