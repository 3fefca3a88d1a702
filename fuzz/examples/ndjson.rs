#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| kifuset::fuzz::records(kifuset::Format::Ndjson, bytes));
