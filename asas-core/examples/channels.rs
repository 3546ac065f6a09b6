//! Upstream, a primary, a standby and downstream on four threads. The primary dies halfway.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::spawn;
use std::time::{Duration, Instant};

use asas_core::{Ack, Adaptive, Downstream, Epoch, Feed, InlineQueue, Operator, Output};
use asas_core::{Replica, ReplicaId, Settings, Slot, Status, Tick, Upstream};

/// Sums each ten inputs.
#[derive(Default)]
struct SumOfTen {
    first: Option<u64>,
    sum: u64,
}

impl Operator for SumOfTen {
    type Input = u64;
    type Output = u64;
    type Outputs = Option<u64>;

    fn process(&mut self, sequence: u64, input: &u64) -> Option<u64> {
        let first = *self.first.get_or_insert(sequence);
        self.sum += input;
        (sequence - first == 9).then(|| std::mem::take(self).sum)
    }
    fn oldest_needed(&self) -> Option<u64> {
        self.first
    }
    fn reset(&mut self) {
        *self = Self::default();
    }
}

enum Mail {
    Feed(Feed<Vec<u64>>),
    Ack(Ack),
    Crash,
}

// A failed send is a lost message and a refusal is a dropped one. The protocol mends both.
fn replica(id: u32, inbox: Receiver<Mail>, up: Sender<Status>, down: Sender<Output<u64>>) {
    let mut replica = Replica::new(ReplicaId(id), SumOfTen::default(), [Slot::EMPTY; 32]);
    for mail in inbox {
        _ = match mail {
            Mail::Feed(feed) => replica.receive(feed),
            Mail::Ack(ack) => replica.acknowledge(ack),
            Mail::Crash => return,
        };
        while let Some(output) = replica.poll_output() {
            _ = down.send(output.cloned());
        }
        if let Some(status) = replica.poll_status() {
            _ = up.send(status);
        }
    }
}

fn sink(outputs: Receiver<Output<u64>>, replicas: [Sender<Mail>; 2]) -> Vec<u64> {
    let (mut downstream, mut sums) = (Downstream::new(), Vec::new());
    for output in outputs {
        sums.extend(downstream.receive(output).ok());
        if let Some(ack) = downstream.poll_ack() {
            _ = replicas[ack.to.0 as usize].send(Mail::Ack(ack));
        }
    }
    sums
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let ((up, statuses), (down, outputs)) = (channel(), channel());
    let replicas = [0, 1].map(|id| {
        let ((mail, inbox), up, down) = (channel(), up.clone(), down.clone());
        spawn(move || replica(id, inbox, up, down));
        mail
    });
    drop(down);
    let acks = replicas.clone();
    let sink = spawn(move || sink(outputs, acks));

    // Ticks are microseconds. Recover in 80 ms, 50 of them for detection, on 30 kB/s.
    let start = Instant::now();
    let now = || Tick(start.elapsed().as_micros() as u64);
    let settings = Settings::new(1_000_000, 80_000, 30_000)?.with_detection(50_000)?;
    let queue = InlineQueue::<u64, 256>::inline(settings, Adaptive::new(), 0);
    let mut upstream = Upstream::new(queue, Epoch::first_of(1), ReplicaId(0));
    upstream.attach_standby(now(), ReplicaId(1))?;

    let mut next = 0;
    while next < 1000 || !upstream.is_settled() {
        // 8 bytes, and 500 µs to reprocess. A full queue refuses the tuple until it is trimmed.
        if next < 1000 && upstream.push(now(), next, 8, Some(500)).is_ok() {
            next += 1;
            if next == 505 {
                _ = replicas[0].send(Mail::Crash);
            }
        }
        while let Some(feed) = upstream.poll_feed(now()) {
            let feed = feed.map(|tuples| tuples.copied().collect::<Vec<_>>());
            _ = replicas[feed.to.0 as usize].send(Mail::Feed(feed));
        }
        if let Ok(status) = statuses.recv_timeout(Duration::from_millis(1)) {
            _ = upstream.receive(now(), status);
        }
        let primary = upstream.primary();
        if primary.missed_heartbeats >= 5 {
            let replayed = upstream.fail_over(now())?;
            println!("replica {} is silent; replaying {replayed:?}", primary.id.0);
            // In case it was only slow. A real system would start another.
            upstream.attach_standby(now(), primary.id)?;
        }
    }

    _ = replicas[1].send(Mail::Crash);
    let sums = sink.join().expect("the sink does not panic");
    assert_eq!(sums, (0..100).map(|window| 100 * window + 45).collect::<Vec<_>>());
    println!("{} sums, each once and in order", sums.len());
    Ok(())
}
