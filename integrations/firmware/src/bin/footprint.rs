//! One controller and nothing else, linked for its size. `--cfg 'subject="…"'` chooses which.
#![no_std]
#![no_main]

use core::hint::black_box;

use {abr_core as abr, asas_core as asas};

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}

#[unsafe(no_mangle)]
extern "C" fn _start() {
    if cfg!(subject = "prefetch/Ipa") {
        prefetch(|settings| abr::Controller::new(settings, abr::Ipa::new()));
    } else if cfg!(subject = "prefetch/Adaptive") {
        prefetch(|settings| abr::Controller::new(settings, abr::Adaptive::new()));
    } else if cfg!(subject = "standby/Asas") {
        standby(|settings| asas::Controller::new(settings, asas::Asas::new()));
    } else if cfg!(subject = "standby/Adaptive") {
        standby(|settings| asas::Controller::new(settings, asas::Adaptive::new()));
    }
}

// A function whose address escapes is linked whole, for any arguments.

fn prefetch<R: abr::Rule>(new: fn(abr::Settings) -> abr::Controller<R>) {
    black_box(new);
    black_box(abr::Controller::<R>::observe as *const ());
    black_box(abr::Controller::<R>::wanted as *const ());
    black_box(abr::Controller::<R>::update as *const ());
}

fn standby<R: asas::Rule>(new: fn(asas::Settings) -> asas::Controller<R>) {
    let due: fn(&asas::Controller<R>, &[asas::Load]) -> _ =
        |controller, unshipped| controller.due(unshipped.iter().copied());
    black_box(new);
    black_box(asas::Controller::<R>::observe as *const ());
    black_box(due);
    black_box(asas::Controller::<R>::update as *const ());
}
