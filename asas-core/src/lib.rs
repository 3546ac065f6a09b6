//! Decides how much of a stream to ship to a standby.
#![no_std]

mod controller;
mod decision;
mod event;
mod ledger;
mod load;
mod observer;
mod plan;
mod protocol;
mod queue;
mod ring;
mod rules;
mod settings;

pub use controller::Controller;
pub use decision::{Conflict, Decision, Reason, Report};
pub use event::{Event, EventError, Kind};
pub use load::Load;
pub use observer::{Observer, Window};
pub use protocol::{Ack, Checkpoint, Epoch, Feed, Output, OutputId, Refusal, Status, Tuples};
pub use protocol::{Downstream, Held, Member, MembershipError, Operator, Replica, ReplicaId};
pub use protocol::{Role, Upstream};
pub use queue::{InlineQueue, Queue, QueueError, Refused, Shipment};
pub use ring::Slot;
pub use rules::{ActiveStandby, Adaptive, AnyRule, Asas, FixedBatch, Rule, UpstreamBackup};
pub use sample_path::Tick;
pub use settings::{Priority, Settings, SettingsError, Slack};
