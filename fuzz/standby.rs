//! Any events to the standby controller, any calls to its queue, and any messages to each role.
#![no_main]

use std::collections::VecDeque;

use arbitrary::{Result, Unstructured};
use asas_core::*;
use pathtune_fuzz::{amount, count, later};
use sample_path_fixtures::cluster::Sliding;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let input = &mut Unstructured::new(bytes);
    _ = input.choose(&[events, queue, messages]).and_then(|play| play(input));
});

fn rule(input: &mut Unstructured) -> Result<AnyRule> {
    let rules = [
        Adaptive::new().into(),
        Asas::new().into(),
        ActiveStandby::new().into(),
        UpstreamBackup::new().into(),
    ];
    input.choose(&rules).cloned()
}

fn settings(input: &mut Unstructured) -> Result<Settings> {
    let [rate, recovery, bandwidth, detection] = [(); 4].map(|()| amount(input).unwrap_or(1));
    let (margin, chunk) = (input.arbitrary()?, count(input)?);
    let mut settings = Settings::new(rate.max(100), recovery.max(1), bandwidth).unwrap();
    settings = settings.with_detection(detection).unwrap_or(settings);
    settings = settings.with_margin(margin).unwrap_or(settings);
    settings = settings.with_chunk(chunk).unwrap_or(settings);
    Ok(settings
        .with_overhead(count(input)?)
        .with_resend(amount(input)?)
        .with_priority(*input.choose(&[Priority::Recovery, Priority::Bandwidth])?)
        .with_slack(*input.choose(&[Slack::LeastBandwidth, Slack::FastestRecovery])?))
}

fn cost(input: &mut Unstructured) -> Result<Option<u64>> {
    input.arbitrary::<bool>()?.then(|| amount(input)).transpose()
}

fn events(input: &mut Unstructured) -> Result<()> {
    use Kind::*;
    let (mut controller, mut now) =
        (Controller::new(settings(input)?, rule(input)?), asas_core::Tick(0));
    let kinds = [
        Queued,
        Shipped,
        Confirmed,
        Trimmed,
        ResendTime,
        ReprocessTime,
        ConfirmationDelay,
        Tick,
        Lost,
        StandbyReplaced,
    ];
    while !input.is_empty() {
        let load = Load::new(count(input)?, amount(input)?);
        let load = cost(input)?.map_or(load, |ticks| load.with_cost(ticks));
        let before = controller.report();
        if controller
            .observe(Event::new(later(&mut now, input)?, *input.choose(&kinds)?, load))
            .is_err()
        {
            assert_eq!(controller.report(), before);
        }
        let (decision, report) = (controller.update(), controller.report());
        assert!(decision.bandwidth.is_finite(), "{decision:?}");
        assert!(decision.conflict.is_none_or(|conflict| !conflict.bandwidth.is_nan()));
        assert!(report.unshipped + report.unconfirmed <= report.held, "{report:?}");
    }
    Ok(())
}

fn queue(input: &mut Unstructured) -> Result<()> {
    let first = u64::MAX - amount(input)?;
    let mut queue = InlineQueue::<u8, 8, _>::inline(settings(input)?, rule(input)?, first);
    let (mut kept, mut now) = (VecDeque::new(), Tick(0));
    while !input.is_empty() {
        let (at, start) = (later(&mut now, input)?, queue.held().start);
        let end = start.wrapping_add(amount(input)?);
        match input.int_in_range(0..=9)? {
            0 => _ = queue.confirm(at, end),
            1 => queue.mark_lost(at),
            2 => queue.mark_standby_replaced(at),
            3 => queue.set_settings(settings(input)?),
            4 => queue.measure_reprocess(at, count(input)?, amount(input)?),
            5 if queue.trim(at, end).is_ok() => {
                _ = kept.drain(..end.saturating_sub(start) as usize)
            }
            6 => assert!((0..=8).any(|_| queue.ship(at).is_none()), "shipping never ends"),
            7 => _ = queue.update(at),
            _ => {
                let tuple = input.arbitrary()?;
                kept.extend(queue.push(at, tuple, count(input)?, cost(input)?).ok().map(|_| tuple));
            }
        }
        assert!(queue.tuples(queue.held()).map(|(_, tuple)| tuple).eq(&kept));
        let report = queue.report();
        assert_eq!(report.held as usize, kept.len());
        assert_eq!(report.unshipped as usize, queue.unshipped().count());
        assert_eq!(report.unconfirmed as usize, queue.unconfirmed().count());
    }
    Ok(())
}

fn output_id(input: &mut Unstructured) -> Result<Option<OutputId>> {
    let id = OutputId { input: amount(input)?, index: amount(input)? };
    Ok(input.arbitrary::<bool>()?.then_some(id))
}

/// Real messages mixed with made-up ones, which void the guarantee but must not panic or hang.
fn messages(input: &mut Unstructured) -> Result<()> {
    let queue = InlineQueue::<u64, 8, _>::inline(settings(input)?, rule(input)?, amount(input)?);
    let mut upstream = Upstream::new(queue, Epoch::first_of(0), ReplicaId(0));
    let mut replicas =
        [0, 1].map(|id| Replica::new(ReplicaId(id), Sliding::new(3), [Slot::EMPTY; 4]));
    let (mut downstream, mut now) = (Downstream::new(), Tick(0));
    while !input.is_empty() {
        let (at, id) = (later(&mut now, input)?, ReplicaId(input.int_in_range(0..=1)?));
        let replica = &mut replicas[id.0 as usize];
        let epoch = Epoch { stream: input.int_in_range(0..=1)?, term: input.int_in_range(0..=2)? };
        match input.int_in_range(0..=8)? {
            0 => _ = upstream.fail_over(at),
            1 => _ = upstream.attach_standby(at, id),
            2 => {
                _ = replica.acknowledge(Ack::new(id, epoch, output_id(input)?, input.arbitrary()?))
            }
            kind @ (3 | 4) => {
                let checkpoint = Checkpoint::new(amount(input)?, amount(input)?, output_id(input)?);
                let (a, b) = (amount(input)?, amount(input)?);
                if kind == 3 {
                    _ = upstream
                        .receive(at, Status::new(id, epoch, a, b, input.arbitrary()?, checkpoint));
                } else {
                    let mut feed = Feed::new(id, Role::Primary, epoch, a, b, [1, 2, 3]);
                    feed.checkpoint = checkpoint;
                    _ = replica.receive(feed);
                }
            }
            _ => _ = upstream.push(at, 1, count(input)?, cost(input)?),
        }
        let mut feeds = 0;
        while let Some(feed) = upstream.poll_feed(at) {
            feeds += 1;
            assert!(feeds < 100, "feeding never ends");
            if feed.to == id {
                _ = replica.receive(feed);
            }
        }
        while let Some(output) = replica.poll_output() {
            let before = (downstream.epoch().stream, downstream.delivered());
            if downstream.receive(output).is_ok() {
                assert!((downstream.epoch().stream, downstream.delivered()) > before);
            }
        }
        downstream.poll_ack().into_iter().for_each(|ack| _ = replica.acknowledge(ack));
        replica.poll_status().into_iter().for_each(|status| _ = upstream.receive(at, status));
    }
    Ok(())
}
