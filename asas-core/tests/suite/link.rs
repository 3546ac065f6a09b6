//! One link budget over many streams. Ticks are milliseconds.

use std::ops::Range;

use asas_core::{ActiveStandby, Adaptive, AnyRule, Controller, Epoch, Event, LinkBudget, LinkFull};
use asas_core::{LinkMember, Load, Queue, Replica, Settings, SettingsError, Slot, Tick, Upstream};
use asas_core::{Priority, Slack};
use proptest::{collection::vec, prelude::*};
use sample_path_fixtures::cluster::Filter;

use crate::rig::{P, S};

/// While busy, a tuple of 1 ms every millisecond, and a trim every 100. Under a recovery limit of
/// 40 ms, 62 of each hundred must ship.
struct Stream {
    queue: Queue<(), Vec<Slot<()>>, AnyRule>,
    member: LinkMember,
    bytes: u32,
    busy: Range<u64>,
    at_risk_ms: u64,
}

fn settings() -> Settings {
    Settings::new(1000, 40, 0).unwrap()
}

impl Stream {
    fn new(member: LinkMember, bytes: u32, busy: Range<u64>) -> Self {
        let queue = Queue::new(settings(), AnyRule::default(), vec![Slot::EMPTY; 128], 0);
        Self { queue, member, bytes, busy, at_risk_ms: 0 }
    }

    /// One that needs 62 kB/s throughout.
    fn steady(member: LinkMember) -> Self {
        Self::new(member, 100, 0..u64::MAX)
    }

    fn renew<const N: usize>(&mut self, link: &mut LinkBudget<N>, ms: u64) -> Result<(), LinkFull> {
        let (report, settings) = (self.queue.report(), self.queue.settings());
        self.queue.set_settings(link.renew(Tick(ms), &mut self.member, &report, settings)?);
        Ok(())
    }

    /// Returns the bytes shipped.
    fn step(&mut self, ms: u64) -> u64 {
        let (now, queue) = (Tick(ms), &mut self.queue);
        if ms.is_multiple_of(100) {
            queue.trim(now, queue.held().end).unwrap();
        }
        if self.busy.contains(&ms) {
            queue.push(now, (), self.bytes, Some(1)).unwrap();
        }
        queue.update(now);
        let mut bytes = 0;
        while let Some(shipment) = queue.ship(now) {
            bytes += shipment.bytes;
            queue.confirm(now, shipment.sequences.end).unwrap();
        }
        self.at_risk_ms += u64::from(queue.report().at_risk);
        bytes
    }

    fn limit(&self) -> u64 {
        self.queue.settings().bandwidth_limit()
    }
}

/// Returns the bytes of each millisecond. Times at risk count from the start of this span.
fn run<const N: usize>(
    link: &mut LinkBudget<N>,
    streams: &mut [Stream],
    span: Range<u64>,
) -> Vec<u64> {
    streams.iter_mut().for_each(|stream| stream.at_risk_ms = 0);
    let step = |ms: u64, stream: &mut Stream, link: &mut _| {
        if ms.is_multiple_of(10) {
            stream.renew(link, ms).unwrap();
        }
        stream.step(ms)
    };
    span.map(|ms| streams.iter_mut().map(|stream| step(ms, stream, link)).sum()).collect()
}

fn busiest_second(bytes: &[u64]) -> u64 {
    let mut totals = vec![0];
    bytes.iter().for_each(|bytes| totals.push(totals[totals.len() - 1] + bytes));
    totals.windows(1001).map(|totals| totals[1000] - totals[0]).max().unwrap()
}

/// A member, when it lives, when it is busy, how often it renews, and whether it says goodbye.
type Life = ((u8, u64, u32), Range<u64>, Range<u64>, u64, bool);

fn lives() -> impl Strategy<Value = Vec<Life>> {
    let span = || (0..3000u64, 100..5000u64).prop_map(|(start, length)| start..start + length);
    let member = (0..3u8, prop_oneof![Just(0), 0..40_000u64], 1..150u32);
    let period = prop_oneof![3 => Just(10), 1 => 1..1000u64];
    vec((member, span(), span(), period, any::<bool>()), 1..8)
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(96))]

    #[test]
    fn no_second_passes_the_limit_as_members_come_and_go_and_it_changes(
        lives in lives(), limits in [21_000..150_000u64, 21_000..150_000], change in 1000..4000u64,
    ) {
        let mut link = LinkBudget::<8>::new(1000, limits[0]).unwrap();
        let mut streams: Vec<Option<Stream>> = lives.iter().map(|_| None).collect();
        let mut bytes = vec![0; 6000];
        for (ms, bytes) in (0..).zip(&mut bytes) {
            if ms == change {
                link.set_bandwidth_limit(limits[1]);
            }
            for (place, ((priority, floor, size), life, busy, period, leaves)) in
                streams.iter_mut().zip(&lives)
            {
                if ms == life.start {
                    let member = LinkMember::new().with_priority(*priority).with_floor(*floor);
                    *place = Some(Stream::new(member, *size, busy.clone()));
                }
                if let Some(stream) = place.take_if(|_| ms == life.end).filter(|_| *leaves) {
                    link.leave(Tick(ms), stream.member, &stream.queue.report());
                }
                let Some(stream) = place else { continue };
                if (ms - life.start).is_multiple_of(*period) {
                    stream.renew(&mut link, ms).unwrap();
                }
                *bytes += stream.step(ms);
            }
            // One that has yet to hear of a lower limit still has its part of the higher.
            let most = if ms < change + 1000 { limits[0].max(limits[1]) } else { limits[1] };
            prop_assert!(streams.iter().flatten().map(Stream::limit).sum::<u64>() <= most);
        }
        let change = change as usize;
        prop_assert!(busiest_second(&bytes[..change]) <= limits[0]);
        prop_assert!(busiest_second(&bytes) <= limits[0].max(limits[1]));
        prop_assert!(busiest_second(&bytes[change + 1000..]) <= limits[1]);
    }

    #[test]
    fn a_floor_is_kept_whatever_the_others_need(
        members in vec((0..3u8, 0..10_000u64, 1..300u32, 0..3000u64), 2..7),
    ) {
        let mut link = LinkBudget::<6>::new(1000, 64_000).unwrap();
        let stream = |&(priority, floor, bytes, start): &_| {
            let member = LinkMember::new().with_priority(priority).with_floor(floor);
            Stream::new(member, bytes, start + 50..u64::MAX)
        };
        let mut streams: Vec<Stream> = members.iter().map(stream).collect();
        run(&mut link, &mut streams, 0..30);
        for ms in (30..4000).step_by(10) {
            run(&mut link, &mut streams, ms..ms + 10);
            for (stream, (_, floor, ..)) in streams.iter().zip(&members) {
                prop_assert!(stream.limit() >= *floor, "{} at {ms}", stream.limit());
            }
        }
    }

    #[test]
    fn a_stream_that_needs_more_never_gets_less(
        sizes in vec(1..200u32, 2..5), more in 20..200u32, limit in 30_000..200_000u64,
    ) {
        let shipped = |more: u32| {
            let stream = |&bytes: &u32| Stream::new(LinkMember::new(), bytes, 0..u64::MAX);
            let mut streams: Vec<Stream> = sizes.iter().map(stream).collect();
            streams[0].bytes += more;
            run(&mut LinkBudget::<4>::new(1000, limit).unwrap(), &mut streams, 0..6000);
            streams[0].queue.report().shipped_bytes as f64
        };
        // Shares are exact, but are spent in whole tuples and sixteenths of a second.
        prop_assert!(shipped(more) >= 0.9 * shipped(0));
    }
}

#[test]
fn bursts_that_fit_the_link_together_are_never_at_risk() {
    let mut link = LinkBudget::<10>::new(1000, 160_000).unwrap();
    // Two are busy at a time, and each needs four times an equal share.
    let stream = |n: u64| Stream::new(LinkMember::new(), 100, 100 + 1000 * n..2100 + 1000 * n);
    let mut streams: Vec<Stream> = (0..10).map(stream).collect();
    let busiest = busiest_second(&run(&mut link, &mut streams, 0..12_000));
    assert!((120_000..=130_000).contains(&busiest), "{busiest}");
    assert_eq!(streams.iter().map(|stream| stream.at_risk_ms).sum::<u64>(), 0);
}

#[test]
fn the_lower_priority_yields_and_does_not_starve() {
    for (limit, high_is_safe, low_bytes) in
        [(100_000, true, 80_000..165_000), (40_000, false, 9000..14_000)]
    {
        let mut link = LinkBudget::<2>::new(1000, limit).unwrap();
        let mut streams = [0, 1].map(|n| Stream::steady(LinkMember::new().with_priority(n)));
        // They start level, and what the lower has spent takes time to pass to the higher.
        run(&mut link, &mut streams, 0..4000);
        let before = streams[0].queue.report().shipped_bytes;
        run(&mut link, &mut streams, 4000..9000);
        let [low, high] = &streams;
        let shipped = low.queue.report().shipped_bytes - before;
        assert_eq!(high.at_risk_ms == 0, high_is_safe, "{limit}: {}", high.at_risk_ms);
        assert!(low_bytes.contains(&shipped) && low.at_risk_ms > high.at_risk_ms, "{shipped}");
        assert!(link.need() > limit, "{}", link.need());
    }
}

#[test]
fn the_share_and_place_of_a_dropped_stream_return_after_two_seconds() {
    let mut link = LinkBudget::<2>::new(1000, 100_000).unwrap();
    let mut streams = [0, 1].map(|_| Stream::steady(LinkMember::new()));
    run(&mut link, &mut streams, 0..3000);
    run(&mut link, &mut streams[..1], 3000..4900);
    assert!(streams[0].at_risk_ms > 100 && link.members() == 2);
    assert_eq!(Stream::steady(LinkMember::new()).renew(&mut link, 4900), Err(LinkFull));
    run(&mut link, &mut streams[..1], 4900..5100);
    assert_eq!((streams[0].limit(), link.members()), (95_000, 1));

    // Had it only slept, it would not come back to the place that another has taken.
    Stream::steady(LinkMember::new()).renew(&mut link, 5100).unwrap();
    assert_eq!(streams[1].renew(&mut link, 5100), Err(LinkFull));
}

#[test]
fn a_stream_that_leaves_frees_its_place_at_once_and_its_spent_bytes_in_a_second() {
    let mut link = LinkBudget::<1>::new(1000, 100_000).unwrap();
    let mut streams = [Stream::steady(LinkMember::new())];
    run(&mut link, &mut streams, 0..3000);
    let [gone] = streams;
    link.leave(Tick(3000), gone.member, &gone.queue.report());
    let mut streams = [Stream::steady(LinkMember::new())];
    run(&mut link, &mut streams, 3000..3010);
    assert!((25_000..34_000).contains(&streams[0].limit()), "{}", streams[0].limit());
    run(&mut link, &mut streams, 3010..4100);
    assert_eq!(streams[0].limit(), 95_000);
}

#[test]
fn the_bytes_of_a_rule_that_ignores_its_limit_are_taken_from_the_others() {
    let mut link = LinkBudget::<2>::new(1000, 120_000).unwrap();
    let mut streams = [0, 1].map(|_| Stream::steady(LinkMember::new()));
    streams[0].queue =
        Queue::new(settings(), ActiveStandby::new().into(), vec![Slot::EMPTY; 128], 0);
    let busiest = busiest_second(&run(&mut link, &mut streams, 0..6000)[2000..]);
    assert!((105_000..=120_000).contains(&busiest), "{busiest}");
}

#[test]
fn a_clock_that_restarts_keeps_the_limit_and_a_slow_one_is_refused() {
    assert_eq!(LinkBudget::<1>::new(99, 1).err(), Some(SettingsError::ClockTooSlow));
    let mut link = LinkBudget::<2>::new(1000, 50_000).unwrap();
    let mut streams = [0, 1].map(|_| Stream::steady(LinkMember::new()));
    let mut bytes = run(&mut link, &mut streams, 1_000_000..1_003_000);
    bytes.extend(run(&mut link, &mut streams, 0..3000));
    assert!(busiest_second(&bytes) <= 50_000 && busiest_second(&bytes[4000..]) > 40_000);
}

#[test]
fn a_stray_reading_far_ahead_at_most_doubles_one_second_and_one_behind_changes_nothing() {
    for (stray, most) in [(0, 50_000), (u64::MAX, 100_000)] {
        let mut link = LinkBudget::<3>::new(1000, 50_000).unwrap();
        let mut streams = [0, 1, 2].map(|_| Stream::steady(LinkMember::new()));
        let mut bytes = run(&mut link, &mut streams, 1_000_000..1_003_000);
        streams[1].renew(&mut link, stray).unwrap();
        bytes.extend(run(&mut link, &mut streams, 1_003_000..1_007_000));
        assert!((40_000..=most).contains(&busiest_second(&bytes)), "{stray}");
        assert!((40_000..=50_000).contains(&busiest_second(&bytes[4100..])), "{stray}");
        assert_eq!(link.members(), 3);
    }
}

#[test]
fn a_share_changes_only_the_limit_priority_and_slack_until_the_stream_has_its_own_limit_again() {
    let mut link = LinkBudget::<1>::new(1000, 1).unwrap();
    link.set_bandwidth_limit(100_000);
    let mut stream = Stream::steady(LinkMember::new());
    stream.queue.set_settings(settings().with_overhead(7).with_slack(Slack::FastestRecovery));
    stream.renew(&mut link, 0).unwrap();
    assert_eq!((link.bandwidth_limit(), stream.limit()), (100_000, 95_000));
    let alone = settings().with_overhead(7).with_priority(Priority::Bandwidth);
    assert_eq!(stream.queue.settings().with_limits(40, 0), Ok(alone));
}

#[test]
fn the_link_is_divided_anew_only_once_in_ten_milliseconds() {
    let mut link = LinkBudget::<2>::new(1000, 100_000).unwrap();
    let mut streams = [0, 1].map(|_| Stream::steady(LinkMember::new()));
    let limits = [0, 9, 10].map(|ms| {
        streams
            .each_mut()
            .map(|stream| stream.renew(&mut link, ms).map(|()| stream.limit()).unwrap())
    });
    assert_eq!(limits, [[95_000, 0], [95_000, 0], [47_500, 47_500]]);
}

#[test]
fn a_silent_member_keeps_its_place_for_exactly_two_seconds() {
    for (ms, joined) in [(2000, Err(LinkFull)), (2001, Ok(()))] {
        let mut link = LinkBudget::<1>::new(1000, 100_000).unwrap();
        Stream::steady(LinkMember::new()).renew(&mut link, 0).unwrap();
        assert_eq!(Stream::steady(LinkMember::new()).renew(&mut link, ms), joined);
    }
}

/// Both need about 65 kB/s, and upstream's bytes include headers and heartbeats.
#[test]
fn an_upstream_and_a_bare_controller_share_one_link() {
    let mut link = LinkBudget::<2>::new(1000, 110_000).unwrap();
    let mut members = [LinkMember::new().with_priority(1), LinkMember::new()];
    let queue = Queue::new(settings().with_overhead(4), Adaptive::new(), vec![Slot::EMPTY; 256], 0);
    let mut upstream = Upstream::new(queue, Epoch::first_of(1), P);
    upstream.attach_standby(Tick(0), S).unwrap();
    let mut replicas = [P, S].map(|id| Replica::new(id, Filter::new(1), vec![Slot::EMPTY; 256]));
    let mut downstream = asas_core::Downstream::new();
    let mut controller = Controller::new(settings(), Adaptive::new());
    let (tuple, mut held, mut unshipped) = (Load::new(1, 100).with_cost(1), Load::NONE, 0);

    let (mut bytes, mut at_risk_ms) = (vec![0; 7000], [0; 2]);
    for (now, bytes) in (0..).map(Tick).zip(&mut bytes) {
        if now.0.is_multiple_of(10) {
            let (report, settings) = (upstream.report(), upstream.queue().settings());
            upstream.set_settings(link.renew(now, &mut members[0], &report, settings).unwrap());
            let (report, settings) = (controller.report(), controller.settings());
            controller.set_settings(link.renew(now, &mut members[1], &report, settings).unwrap());
        }
        if now.0.is_multiple_of(100) {
            controller.observe(Event::trimmed(now, held)).unwrap();
            (held, unshipped) = (Load::NONE, 0);
            if let Some(ack) = downstream.poll_ack() {
                replicas[0].acknowledge(ack).unwrap();
                upstream.receive(now, replicas[0].poll_status().unwrap()).unwrap();
            }
        }

        upstream.push(now, now.0, 100, Some(1)).unwrap();
        while let Some(feed) = upstream.poll_feed(now) {
            let feed = feed.map(|tuples| tuples.copied().collect::<Vec<_>>());
            *bytes += u64::from(feed.to == S) * (4 + 100 * feed.tuples.len() as u64);
            let replica = &mut replicas[feed.to.0 as usize];
            replica.receive(feed).unwrap();
            while let Some(output) = replica.poll_output() {
                downstream.receive(output.cloned()).unwrap();
            }
            if let Some(status) = replica.poll_status() {
                upstream.receive(now, status).unwrap();
            }
        }

        controller.observe(Event::queued(now, tuple)).unwrap();
        (held, unshipped) = (held.saturating_add(tuple), unshipped + 1);
        controller.update();
        while let Some(due) = controller.due(std::iter::repeat_n(tuple, unshipped)) {
            controller.observe(Event::shipped(now, due)).unwrap();
            controller.observe(Event::confirmed(now, due)).unwrap();
            (unshipped, *bytes) = (unshipped - due.tuples() as usize, *bytes + due.bytes());
        }
        for (ms, report) in at_risk_ms.iter_mut().zip([upstream.report(), controller.report()]) {
            *ms += u32::from(report.at_risk && now.0 >= 3000);
        }
    }
    let busiest = busiest_second(&bytes);
    assert!((90_000..=110_000).contains(&busiest), "{busiest}");
    assert!(at_risk_ms[0] == 0 && (500..2000).contains(&at_risk_ms[1]), "{at_risk_ms:?}");
}
