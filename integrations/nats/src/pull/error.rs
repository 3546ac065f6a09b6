use std::fmt;

use abr_core::SettingsError;

/// Why pulling cannot start or go on. Unacknowledged messages stay with the server.
#[derive(Debug)]
#[non_exhaustive]
pub enum PullError {
    /// The consumer or its stream no longer exists.
    ConsumerDeleted,
    /// The server refused in a way that asking again cannot mend. This is its status and text.
    Refused(String),
    /// The minimum resilience is above the consumer's `max_ack_pending`.
    Settings(SettingsError),
    /// The client was closed or drained, or its runtime ended.
    Closed,
}

impl fmt::Display for PullError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ConsumerDeleted => formatter.write_str("the consumer no longer exists"),
            Self::Refused(status) => write!(formatter, "the server refused to deliver: {status}"),
            Self::Settings(error) => {
                write!(formatter, "max_ack_pending is the maximum, and {error}")
            }
            Self::Closed => formatter.write_str("the NATS client is closed"),
        }
    }
}

impl std::error::Error for PullError {}
