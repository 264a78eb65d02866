//! With the feature `libfuzzer` this is what `./dev fuzz` runs. Without it, it parses the files that it is given.

#![cfg_attr(feature = "libfuzzer", no_main)]

#[cfg(feature = "libfuzzer")]
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| rollcage_fuzz::parse(&String::from_utf8_lossy(bytes)));

#[cfg(not(feature = "libfuzzer"))]
fn main() -> std::io::Result<()> {
    let parse = |path| std::fs::read(path).map(|bytes| rollcage_fuzz::parse(&String::from_utf8_lossy(&bytes)));
    std::env::args_os().skip(1).try_for_each(parse)
}
