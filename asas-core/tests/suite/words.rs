//! What the crate says to people.

use std::fmt::Display;

use asas_core::{EventError, MembershipError, QueueError, Reason, Refusal, SettingsError};

#[test]
fn a_message_names_its_subject() {
    let cases: [(&dyn Display, &str); 7] = [
        (&Reason::LinkTooSlow, "link"),
        (&EventError::TrimmedTooMuch, "trimmed"),
        (&QueueError::WindowTooLarge, "window"),
        (&QueueError::Overflow, "too large"),
        (&SettingsError::ZeroChunk, "chunk"),
        (&Refusal::OldEpoch, "epoch"),
        (&MembershipError::NoStandby, "standby"),
    ];
    for (message, subject) in cases {
        assert!(message.to_string().contains(subject), "{message}");
    }
}
