//! The task that sends pulls and reads what the server answers.
//!
//! All pulls share one subscription. A refusal does not say how many messages it refuses, so a
//! pull's reply subject does: `<inbox>.<round>.<count>`. The round goes up whenever the open pulls
//! are written off, so that a late answer to one of them is not counted twice.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use abr_core::{Settings, Unmet};
use async_nats::connection::State;
use async_nats::jetstream::consumer::pull::BatchConfig;
use async_nats::jetstream::consumer::{AckPolicy, Config, PullConsumer};
use async_nats::jetstream::context::ConsumerInfoErrorKind;
use async_nats::jetstream::{AckKind, Context, Message};
use async_nats::{Client, StatusCode, Subject, Subscriber};
use futures_util::StreamExt;
use tokio::time::{Instant, MissedTickBehavior, interval};

use super::Error;
use super::stock::Shared;

/// Short, since an expired pull is the only sign of a stall at `max_ack_pending`.
const EXPIRY: Duration = Duration::from_millis(250);
/// Pulls that get no answer at all for this long are taken for lost.
const SILENCE: Duration = Duration::from_secs(5);
/// How often to renew messages, look at the connection and try again after a refusal.
const CHECK_PERIOD: Duration = Duration::from_millis(100);
/// A message is renewed within two such parts of `ack_wait`, so its reader gets at least half.
const ACK_WAIT_PARTS: u32 = 4;

pub(super) struct Puller {
    context: Context,
    client: Client,
    consumer: PullConsumer,
    settings: Settings,
    shared: Arc<Shared>,
    inbox: String,
    answers: Subscriber,
    round: u64,
    connects: u64,
    /// The latest pull or answer.
    last_traffic: Instant,
    /// A pull came back unfilled. Waiting for the others to end merges them into one.
    holding_back: bool,
}

impl Puller {
    pub(super) async fn new(
        context: Context,
        consumer: PullConsumer,
        settings: Settings,
        shared: Arc<Shared>,
    ) -> Result<Self, Error> {
        if consumer.cached_info().config.ack_policy != AckPolicy::Explicit {
            return Err(Error::AckPolicy);
        }
        let client = context.client();
        let inbox = client.new_inbox();
        let answers = client.subscribe(format!("{inbox}.>")).await.or(Err(Error::Closed))?;
        let puller = Self {
            connects: connects(&client),
            context,
            client,
            consumer,
            settings,
            shared,
            inbox,
            answers,
            round: 0,
            last_traffic: Instant::now(),
            holding_back: false,
        };
        puller.apply_settings()?;
        Ok(puller)
    }

    pub(super) async fn run(mut self) {
        if let Err(error) = self.pull_until_reader_goes().await {
            return self.shared.stock().end(error);
        }
        let unread = self.shared.stock().renew(Duration::ZERO);
        // If this fails, `ack_wait` brings them back.
        let _ = self.acknowledge(unread, AckKind::Nak(None)).await;
    }

    async fn pull_until_reader_goes(&mut self) -> Result<(), Error> {
        let mut checks = interval(self.renewal_age().clamp(Duration::from_millis(1), CHECK_PERIOD));
        checks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            if !self.shared.stock().reader_gone {
                self.pull().await?;
            } else if self.shared.stock().in_flight() == 0 {
                // No sooner: a message handed back to an open pull would wait out its `ack_wait`.
                return Ok(());
            }
            tokio::select! {
                biased;
                _ = checks.tick() => self.check().await?,
                answer = self.answers.next() => self.read(answer.ok_or(Error::Closed)?).await?,
                () = self.shared.puller.notified() => {}
            }
        }
    }

    async fn pull(&mut self) -> Result<(), Error> {
        if self.holding_back || !self.is_connected() {
            return Ok(());
        }
        let Config { max_batch, max_expires, .. } = *self.config();
        let expires = Some(if max_expires.is_zero() { EXPIRY } else { EXPIRY.min(max_expires) });
        loop {
            let count = self.shared.stock().start_pull(limit(max_batch));
            if count == 0 {
                return Ok(());
            }
            self.last_traffic = Instant::now();
            let batch = BatchConfig { batch: count as usize, expires, ..BatchConfig::default() };
            let reply = format!("{}.{}.{count}", self.inbox, self.round);
            self.consumer.request_batch(batch, reply.into()).await.or(Err(Error::Closed))?;
        }
    }

    async fn read(&mut self, answer: async_nats::Message) -> Result<(), Error> {
        self.last_traffic = Instant::now();
        // A stored message may carry a status of its own, but only a message can be acknowledged.
        if let (Some(status), None) = (answer.status, &answer.reply) {
            return self.read_status(status, &answer).await;
        }
        self.notice_reconnection();
        self.holding_back = false;
        let message = Message { message: answer, context: self.context.clone() };
        let surplus = self.shared.stock().deliver(message);
        self.acknowledge(surplus.and_then(|surplus| surplus.message.reply), AckKind::Nak(None))
            .await
    }

    async fn read_status(
        &mut self,
        status: StatusCode,
        answer: &async_nats::Message,
    ) -> Result<(), Error> {
        if let Some(unfilled) = self.unfilled(answer) {
            self.shared.stock().write_off(unfilled);
        }
        let expired = status == StatusCode::TIMEOUT;
        self.holding_back = !expired || self.shared.stock().in_flight() > 0;
        match (status, answer.description.as_deref().unwrap_or_default()) {
            (StatusCode::REQUEST_TERMINATED, "Consumer Deleted") => Err(Error::ConsumerDeleted),
            (StatusCode::REQUEST_TERMINATED, text) if text.starts_with("Exceeded MaxRequest") => {
                self.reread_consumer().await
            }
            (StatusCode::NO_RESPONDERS, _) => self.reread_consumer().await,
            (StatusCode::REQUEST_TERMINATED, text) if text != "Consumer is push based" => Ok(()),
            (StatusCode::TIMEOUT, _) => Ok(()),
            (_, text) => Err(Error::Refused { status: status.as_u16(), description: text.into() }),
        }
    }

    /// How many messages the pull that this status ends will not bring, if it is still counted.
    fn unfilled(&self, status: &async_nats::Message) -> Option<u32> {
        let pulled = status.subject.strip_prefix(&format!("{}.{}.", self.inbox, self.round))?;
        let left = status.headers.as_ref().and_then(|all| all.get("Nats-Pending-Messages"));
        left.map_or(pulled, |left| left.as_str()).parse().ok()
    }

    async fn check(&mut self) -> Result<(), Error> {
        self.notice_reconnection();
        if !self.is_connected() {
            self.write_off_open_pulls();
            return Ok(());
        }
        let in_flight = self.shared.stock().in_flight();
        if in_flight == 0 {
            self.holding_back = false;
        } else if self.last_traffic.elapsed() > SILENCE {
            self.write_off_open_pulls();
            self.reread_consumer().await?;
        }
        let due = self.shared.stock().renew(self.renewal_age());
        self.acknowledge(due, AckKind::Progress).await
    }

    /// A server that restarts forgets its pulls without a word.
    fn notice_reconnection(&mut self) {
        let now = connects(&self.client);
        if std::mem::replace(&mut self.connects, now) != now {
            self.write_off_open_pulls();
        }
    }

    fn write_off_open_pulls(&mut self) {
        self.shared.stock().write_off(u32::MAX);
        self.round += 1;
    }

    /// Learns the consumer's new limits, or that it is gone. Other failures may pass.
    async fn reread_consumer(&mut self) -> Result<(), Error> {
        use ConsumerInfoErrorKind::{NotFound, StreamNotFound};
        match self.consumer.info().await.map_err(|error| error.kind()) {
            Ok(_) => self.apply_settings(),
            Err(NotFound | StreamNotFound) => Err(Error::ConsumerDeleted),
            Err(_) => Ok(()),
        }
    }

    fn apply_settings(&self) -> Result<(), Error> {
        let maximum = self.settings.maximum().min(limit(self.config().max_ack_pending));
        let settings =
            self.settings.with_unmet(Unmet::Blocks).and_then(|s| s.with_maximum(maximum));
        self.shared.stock().controller.set_settings(settings.map_err(Error::Settings)?);
        Ok(())
    }

    async fn acknowledge(
        &self,
        replies: impl IntoIterator<Item = Subject>,
        kind: AckKind,
    ) -> Result<(), Error> {
        for reply in replies {
            self.client.publish(reply, kind.into()).await.or(Err(Error::Closed))?;
        }
        Ok(())
    }

    fn renewal_age(&self) -> Duration {
        self.config().ack_wait / ACK_WAIT_PARTS
    }

    fn config(&self) -> &Config {
        &self.consumer.cached_info().config
    }

    fn is_connected(&self) -> bool {
        self.client.connection_state() == State::Connected
    }
}

/// The reader must not wait for ever if this task's runtime ends.
impl Drop for Puller {
    fn drop(&mut self) {
        self.shared.stock().end(Error::Closed);
    }
}

fn connects(client: &Client) -> u64 {
    client.statistics().connects.load(Ordering::Relaxed)
}

/// The server writes "no limit" as 0 or -1.
fn limit(setting: i64) -> u32 {
    u32::try_from(setting).ok().filter(|&limit| limit > 0).unwrap_or(u32::MAX)
}
