//! Every test of the crate, in one program so that it links once.

mod adaptive;
mod age;
mod boundaries;
mod configuration;
mod controller;
mod due;
mod estimates;
mod faults;
mod flow;
mod link;
mod planner;
mod queue;
mod restart;
mod rig;
mod roles;
mod slides;
mod snapshots;
mod stored;
mod stores;
mod stray;
mod theory;
mod time;
mod words;
