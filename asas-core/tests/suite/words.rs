//! What the crate says to people.

use std::fmt::Display;

use asas_core::{EventError, MembershipError, QueueError, Reason, Refusal, SettingsError};
use asas_core::{LinkFull, RecordError};

#[test]
fn a_message_names_its_subject() {
    let cases: [(&dyn Display, &str); 9] = [
        (&Reason::LinkTooSlow, "link"),
        (&EventError::TrimmedTooMuch, "trimmed"),
        (&QueueError::WindowTooLarge, "window"),
        (&QueueError::Overflow, "too large"),
        (&SettingsError::ZeroChunk, "chunk"),
        (&Refusal::OldEpoch, "epoch"),
        (&MembershipError::NoStandby, "standby"),
        (&RecordError::OtherVersion(7), "version 7"),
        (&LinkFull, "link budget"),
    ];
    for (message, subject) in cases {
        assert!(message.to_string().contains(subject), "{message}");
    }
}
