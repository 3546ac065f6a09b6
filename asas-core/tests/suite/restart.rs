//! Upstream's record, a resumed stream, and what the sink is told of a new one.

use asas_core::{ActiveStandby, Alert, Epoch, OutputId, QueueError, Record, RecordError, Refusal};
use asas_core::{Downstream, Output, Relay, Slot, Upstream};
use sample_path_fixtures::cluster::{Filter, Tumbling};

use crate::rig::{P, Rig, S, Source, settings, source};

/// Windows of three over a queue of four, after `last` inputs.
fn streamed(last: u64) -> Rig<Tumbling> {
    let mut rig = Rig::new(Tumbling::new(3), ActiveStandby::new(), 4);
    stream(&mut rig, 1, last);
    rig
}

fn stream(rig: &mut Rig<Tumbling>, first: u64, last: u64) {
    for tuple in first..=last {
        rig.push(tuple..=tuple);
        rig.run(&[P, S]);
    }
}

fn resumed(record: &Record, end: u64) -> Result<Source, RecordError> {
    Upstream::resume(settings(), ActiveStandby::new().into(), vec![Slot::EMPTY; 4], record, 0..end)
}

#[test]
fn an_old_record_resumes_the_stream_though_more_is_stored_than_the_queue_holds() {
    let mut rig = streamed(4);
    let record = rig.upstream.record();
    stream(&mut rig, 5, 14);
    // The record knows nothing of this failover either.
    rig.upstream.fail_over(rig.now).unwrap();
    rig.upstream.attach_standby(rig.now, P).unwrap();
    stream(&mut rig, 15, 20);

    rig.upstream = resumed(&record, 21).unwrap();
    assert_eq!((record.first(), rig.upstream.is_settled()), (4, false));
    stream(&mut rig, 4, 24);
    assert_eq!(rig.delivered, Vec::from_iter((0..8).map(|window| 9 * window + 6)));
    assert_eq!((rig.upstream.is_settled(), rig.downstream.poll_break()), (true, None));
}

#[test]
fn inputs_that_storage_has_lost_are_not_passed_over() {
    let mut rig = streamed(4);
    let record = rig.upstream.record();
    stream(&mut rig, 5, 8);
    assert_eq!(resumed(&record, 4).err(), Some(RecordError::InputsMissing));

    assert_eq!(record.check(5..9), Err(RecordError::InputsMissing));

    // New inputs take the numbers of the lost ones, before any replica has answered.
    rig.upstream = Upstream::resume(
        settings(),
        ActiveStandby::new().into(),
        vec![Slot::EMPTY; 9],
        &record,
        4..7,
    )
    .unwrap();
    rig.push(4..=12);
    let feed = rig.feeds().remove(0);
    assert_eq!(feed.tuples, [4, 5, 6]);
    rig.replica(P).receive(feed).unwrap();
    let status = rig.replica(P).poll_status().unwrap();
    assert_eq!(rig.upstream.receive(rig.now, status), Err(Refusal::Ahead));
    assert!(matches!(rig.alerts()[..], [Alert::StreamReused { .. }]));
    assert_eq!(
        rig.upstream.push(rig.now, 4, 10, None).unwrap_err().error,
        QueueError::StreamReused
    );
}

#[test]
fn a_resumed_stream_never_wraps_its_term() {
    let last = source(ActiveStandby::new(), 4, Epoch { stream: 1, term: u32::MAX - 5 }, 0);
    assert_eq!(resumed(&last.record(), 0).err(), Some(RecordError::TermsExhausted));
}

/// Stream 1 in term 0, trimmed to 4 and settled to 5, with output (3, 0) delivered by replicas 0 and 1.
fn version_1() -> Vec<u8> {
    let words: [u64; 9] = [1, 0, 4, 4, 5, 3, 0, 0, 1];
    [&[1][..], &words.map(u64::to_le_bytes).concat(), &[234, 4, 160, 227]].concat()
}

#[test]
fn a_record_of_version_1_keeps_opening() {
    let record = streamed(4).upstream.record();
    assert_eq!(record.to_bytes().as_ref(), version_1());
    assert_eq!(Record::from_bytes(&version_1()), Ok(record));
    assert_eq!(Record::from_bytes(&[version_1(), vec![0xff; 3]].concat()), Ok(record));
}

#[test]
fn a_record_with_no_standby_and_no_output_comes_back_the_same() {
    let mut upstream = source(ActiveStandby::new(), 4, Epoch { stream: u64::MAX, term: 7 }, 9);
    upstream.detach_standby(asas_core::Tick(0));
    let record = upstream.record();
    assert_eq!(Record::from_bytes(record.to_bytes().as_ref()), Ok(record));
    assert_eq!(resumed(&record, 9).unwrap().standby(), None);
}

#[test]
fn a_record_with_a_standby_comes_after_the_same_without() {
    let mut rig = streamed(4);
    let with_standby = rig.upstream.record();
    rig.upstream.detach_standby(rig.now);
    assert!(streamed(3).upstream.record() < rig.upstream.record());
    assert!(rig.upstream.record() < with_standby);
}

#[test]
fn a_torn_changed_blank_or_later_record_is_an_error() {
    let whole = version_1();
    for at in 1..whole.len() {
        let mut changed = whole.clone();
        changed[at] ^= 0x10;
        let torn = [&whole[..at], &vec![0xff; whole.len() - at]].concat();
        for bytes in [&whole[..at], &changed, &torn, &[], &[0; 77], &[0xff; 77]] {
            assert_eq!(Record::from_bytes(bytes), Err(RecordError::Damaged));
        }
    }
    assert_eq!(
        Record::from_bytes(&[&[2], &whole[1..]].concat()),
        Err(RecordError::OtherVersion(2))
    );
}

#[test]
fn the_sink_is_told_once_that_a_new_stream_may_have_lost_input() {
    let mut rig = streamed(4);
    assert_eq!(rig.downstream.poll_break(), None);
    rig.upstream = source(ActiveStandby::new(), 4, Epoch::first_of(2), 0);
    stream(&mut rig, 1, 3);
    let told = rig.downstream.poll_break().unwrap();
    assert_eq!((told.stream, told.delivered), (1, Some(OutputId { input: 3, index: 0 })));
    assert!(told.to_string().ends_with("input may be missing after input 3"));
    assert_eq!(rig.downstream.poll_break(), None);
}

#[test]
fn a_relay_acknowledges_only_what_is_stored_and_takes_the_rest_again_after_a_crash() {
    let mut rig = Rig::new(Filter::new(1), ActiveStandby::new(), 8);
    rig.push(1..=3);
    rig.feed(&[P]);
    let (mut relay, outputs) = (Relay::new(None), rig.outputs(P));
    let origins = Vec::from_iter(outputs.iter().map(|output| relay.receive(*output).unwrap().0));
    assert_eq!(relay.poll_ack(), None);
    relay.mark_stored(origins[1]);
    assert_eq!(
        (relay.poll_ack().unwrap().delivered, relay.poll_ack()),
        (Some(origins[1].id), None)
    );

    let mut relay = Relay::new(Some(origins[1]));
    assert_eq!(relay.receive(outputs[1]), Err(Refusal::Duplicate));
    assert_eq!(relay.receive(outputs[2]), Ok((origins[2], 3)));
    relay.mark_stored(origins[2]);
    assert_eq!(relay.poll_ack().unwrap().delivered, Some(origins[2].id));
}

/// The output of `input`, in a stream where each input has one.
fn output(stream: u64, input: u64) -> Output<()> {
    let id = |input| OutputId { input, index: 0 };
    Output::new(P, Epoch::first_of(stream), id(input), input.checked_sub(1).map(id), ())
}

#[test]
fn a_stream_has_a_break_if_any_output_of_it_came_even_in_stream_zero_or_after_a_gap() {
    for (old, delivered) in [(output(0, 0), true), (output(1, 5), false)] {
        let mut downstream = Downstream::new();
        assert_eq!((downstream.receive(old).is_ok(), downstream.poll_break()), (delivered, None));
        downstream.receive(output(2, 0)).unwrap();
        let told = downstream.poll_break().map(|it| (it.stream, it.delivered));
        assert_eq!(told, Some((old.epoch.stream, delivered.then_some(old.id))));
    }
}

#[test]
fn a_relay_with_nothing_left_to_store_passes_on_a_gap_and_a_break_at_once() {
    let mut relay = Relay::new(None);
    let (origin, ()) = relay.receive(output(1, 0)).unwrap();
    relay.mark_stored(origin);
    assert_eq!(relay.receive(output(1, 2)), Err(Refusal::Gap));
    assert_eq!(relay.poll_ack().map(|ack| (ack.delivered, ack.gap)), Some((Some(origin.id), true)));
    relay.receive(output(2, 0)).unwrap();
    assert_eq!(relay.poll_break().map(|it| it.stream), Some(1));
}
