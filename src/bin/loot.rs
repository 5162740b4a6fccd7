//! The `loot` command.

fn main() -> std::process::ExitCode {
    bevy_loot_cli::run()
}
