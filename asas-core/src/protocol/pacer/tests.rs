//! The size of a portion, on a link whose round trips the test chooses.

use super::{Pacer, Size};
use crate::settings::Settings;

/// A portion should take 10 ticks, and starts at 1,024 bytes.
fn settings() -> Settings {
    Settings::new(1000, 200, 0).unwrap().with_detection(80).unwrap()
}

fn send(pacer: &mut Pacer, serial: u64, bytes: u64) {
    pacer.sent(0, serial, serial, Size { bytes, work_ticks: 0 }, pacer.limit(&settings()));
}

#[test]
fn a_portion_follows_the_time_that_answers_take_beyond_an_idle_round_trip() {
    // With a third of the idle round trip of 30, the target is 20 ticks.
    for (excess_ticks, bytes) in [
        (0, 2 * 1024),
        (16, 1024 * 20 / 16),
        (59, 1024 + 1024 / 8),
        (60, 1024),
        (80, 1024),
        (81, 1024 / 2),
    ] {
        let mut pacer = Pacer::new();
        send(&mut pacer, 1, 0);
        pacer.answered(30, 1, &settings());
        (2..=4).for_each(|serial| send(&mut pacer, serial, 1024));
        pacer.answered(30 + excess_ticks, 2, &settings());
        assert_eq!(pacer.limit(&settings()).bytes, bytes, "{excess_ticks}");
    }
}

#[test]
fn after_a_loss_a_portion_takes_one_more_message_for_each_32_that_arrive() {
    for (arrived, in_each_portion) in [(0, 1), (32, 2), (64, 3)] {
        let mut pacer = Pacer::new();
        pacer.lost();
        for serial in 0..arrived {
            send(&mut pacer, serial, 1);
            pacer.answered(0, serial, &settings());
        }
        let mut unanswered = 0;
        while pacer.has_room() && unanswered < 100 {
            send(&mut pacer, arrived + unanswered, 1);
            unanswered += 1;
        }
        assert_eq!(unanswered, 3 * in_each_portion);
    }
}
