//! The binary embeds these folders, and `include_dir!` does not notice files that are added to them.

fn main() {
    for folder in ["suites", "fixtures", "kind-configs"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
