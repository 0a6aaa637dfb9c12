//! The JSON of a plan or a state is read or refused, without a panic.
#![no_main]

use tfw::plan::{Plan, State};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(plan) = Plan::parse(bytes) {
        for change in plan.pending() {
            change.known_differences();
        }
    }
    if let Ok(state) = State::read(bytes) {
        state.tainted_addresses();
    }
});
