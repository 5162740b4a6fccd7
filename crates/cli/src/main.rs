//! The command for this crate's own tests. Users install `loot` from `bevy_loot`.

fn main() -> std::process::ExitCode {
    bevy_loot_cli::run()
}
