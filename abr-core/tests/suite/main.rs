//! Every test of the crate, in one program so that it links once.

mod adaptive;
mod books;
mod budget;
mod common;
mod configuration;
mod counters;
mod driver;
mod faults;
mod goals;
mod layers;
mod letter;
mod load;
mod members;
mod quantile;
mod read_ahead;
mod rounds;
mod settings;
mod source;
mod stray;
mod theory;
mod unmeasured;
mod what_if;
mod whole;
