//! The standby functions.

mod controller;
mod events;
mod results;
mod settings;

use core::ffi::c_void;
use core::mem::MaybeUninit;

use asas_core::{Adaptive, Asas, FixedBatch};
use controller::Standby;
use events::{StandbyLoad, event};
use results::{StandbyDecision, StandbyReport};
use settings::{StandbySettings, status};

use crate::raw::Storage;
use crate::status::Status;
use crate::{answer, offer, required, run};

/// The length of the storage for `pathtune_standby_init_adaptive`.
pub const PATHTUNE_STANDBY_ADAPTIVE_WORDS: usize = 224;
/// The length of the storage for `pathtune_standby_init_asas`.
pub const PATHTUNE_STANDBY_ASAS_WORDS: usize = 160;
/// The length of the storage for `pathtune_standby_init_fixed`.
pub const PATHTUNE_STANDBY_FIXED_WORDS: usize = 160;

/// Gives the load of an unshipped entry of your queue; index 0 is the oldest. It may be asked twice
/// for the same entry, and must not call the controller.
pub type StandbyLoadAt = Option<extern "C" fn(context: *mut c_void, index: u32) -> StandbyLoad>;

/// Fills `settings` for a clock rate, the longest recovery, and the most backup bytes a second.
#[unsafe(no_mangle)]
pub extern "C" fn pathtune_standby_defaults(
    settings: Option<&mut MaybeUninit<StandbySettings>>,
    ticks_per_second: u64,
    recovery_limit_ticks: u64,
    bandwidth_limit: u64,
) -> Status {
    answer(settings, || {
        StandbySettings::new(ticks_per_second, recovery_limit_ticks, bandwidth_limit)
    })
}

/// Starts an empty queue with the adaptive rule. Choose this one unless memory is short.
/// With any rule, the first update is due at once, and until then every tuple is due for shipping.
#[unsafe(no_mangle)]
pub extern "C" fn pathtune_standby_init_adaptive(
    standby: Storage<Standby>,
    size: usize,
    settings: Option<&StandbySettings>,
) -> Status {
    run(|| standby.start::<PATHTUNE_STANDBY_ADAPTIVE_WORDS>(size, settings, Adaptive::new()))
}

/// Starts an empty queue with the paper's A-SAS rule.
#[unsafe(no_mangle)]
pub extern "C" fn pathtune_standby_init_asas(
    standby: Storage<Standby>,
    size: usize,
    settings: Option<&StandbySettings>,
) -> Status {
    run(|| standby.start::<PATHTUNE_STANDBY_ASAS_WORDS>(size, settings, Asas::new()))
}

/// Starts an empty queue that ships `batch` tuples at a time. A batch of 1 is active standby, and
/// one that is never reached is upstream backup.
#[unsafe(no_mangle)]
pub extern "C" fn pathtune_standby_init_fixed(
    standby: Storage<Standby>,
    size: usize,
    settings: Option<&StandbySettings>,
    batch: u32,
) -> Status {
    run(|| {
        let rule = FixedBatch::new(batch).map_err(status)?;
        standby.start::<PATHTUNE_STANDBY_FIXED_WORDS>(size, settings, rule)
    })
}

/// Records a `PATHTUNE_STANDBY_` event at tick `at`, in constant time. `load` may be NULL for an
/// event without one.
#[unsafe(no_mangle)]
pub extern "C" fn pathtune_standby_observe(
    standby: Storage<Standby>,
    at: u64,
    kind: u32,
    load: Option<&StandbyLoad>,
) -> Status {
    run(|| standby.get()?.observe(event(at, kind, load)?))
}

/// Says what to ship now in one message: the sum of the oldest few of your `unshipped` entries.
/// Send it, observe it as shipped, and ask again until it has no tuples. `context` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn pathtune_standby_due(
    standby: Storage<Standby>,
    unshipped: u32,
    load_at: StandbyLoadAt,
    context: *mut c_void,
    shipment: Option<&mut MaybeUninit<StandbyLoad>>,
) -> Status {
    answer(shipment, || {
        let load_at = required(load_at)?;
        let entries = (0..unshipped).map(|index| load_at(context, index));
        let mut fault = Ok(());
        let mut loads = entries
            .clone()
            .map_while(|entry| entry.checked().inspect_err(|&status| fault = Err(status)).ok());
        let due = standby.get()?.due(&mut || loads.next())?;
        fault.map(|()| StandbyLoad::of_first(due.unwrap_or_default(), entries))
    })
}

/// Says whether an update is due.
#[unsafe(no_mangle)]
pub extern "C" fn pathtune_standby_update_due(
    standby: Storage<Standby>,
    due: Option<&mut MaybeUninit<bool>>,
) -> Status {
    answer(due, || standby.get()?.update_due())
}

/// Takes all three steps below, if an update is due. It can make a shipment due.
/// Otherwise the reason is `PATHTUNE_REASON_NOT_DUE`. `decision` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn pathtune_standby_update(
    standby: Storage<Standby>,
    decision: Option<&mut MaybeUninit<StandbyDecision>>,
) -> Status {
    offer(decision, || standby.get()?.update())
}

/// Step 1 of an update, under the lock: ends the window, or returns `PATHTUNE_NOT_DUE`.
#[unsafe(no_mangle)]
pub extern "C" fn pathtune_standby_hand_over(standby: Storage<Standby>) -> Status {
    run(|| standby.get()?.hand_over())
}

/// Step 2, the slow one, outside the lock: events may go on. `decision` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn pathtune_standby_decide(
    standby: Storage<Standby>,
    decision: Option<&mut MaybeUninit<StandbyDecision>>,
) -> Status {
    offer(decision, || standby.get()?.decide())
}

/// Step 3, under the lock: puts that decision in force.
#[unsafe(no_mangle)]
pub extern "C" fn pathtune_standby_apply(standby: Storage<Standby>) -> Status {
    run(|| standby.get()?.apply())
}

/// Gives the current counts and what is in force.
#[unsafe(no_mangle)]
pub extern "C" fn pathtune_standby_get_report(
    standby: Storage<Standby>,
    report: Option<&mut MaybeUninit<StandbyReport>>,
) -> Status {
    answer(report, || standby.get()?.report())
}

/// Changes the settings and keeps what has been learnt. An update falls due at once.
#[unsafe(no_mangle)]
pub extern "C" fn pathtune_standby_set_settings(
    standby: Storage<Standby>,
    settings: Option<&StandbySettings>,
) -> Status {
    run(|| standby.get()?.set_settings(required(settings)?.checked()?))
}
