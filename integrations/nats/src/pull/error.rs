use std::fmt;

use abr_core::SettingsError;

/// Why pulling cannot start or go on. Unacknowledged messages stay with the server.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The consumer or its stream no longer exists.
    ConsumerDeleted,
    /// The consumer's acknowledgement policy is not `Explicit`. Under the others, a message that
    /// was sent but never read would count as done.
    AckPolicy,
    /// The server refused in a way that asking again cannot mend.
    #[non_exhaustive]
    Refused {
        /// The server's status code.
        status: u16,
        /// Its text.
        description: String,
    },
    /// The minimum resilience is above the consumer's `max_ack_pending`.
    Settings(SettingsError),
    /// The client was closed or drained, or its runtime ended.
    Closed,
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ConsumerDeleted => formatter.write_str("the consumer no longer exists"),
            Self::AckPolicy => formatter.write_str("the consumer's ack_policy must be explicit"),
            Self::Refused { status, description } => {
                write!(formatter, "the server refused to deliver: {status} {description}")
            }
            Self::Settings(error) => {
                write!(formatter, "max_ack_pending is the maximum, and {error}")
            }
            Self::Closed => formatter.write_str("the NATS client is closed"),
        }
    }
}

impl std::error::Error for Error {}
