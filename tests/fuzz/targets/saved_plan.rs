//! A saved plan file is read or refused, without a panic.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = tfw::engine::SavedPlan::unpack(std::io::Cursor::new(bytes));
});
