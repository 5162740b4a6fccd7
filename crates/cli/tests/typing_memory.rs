//! It is a binary of its own: all tests of a process share the table of names, and its growth counts here.

use allocation_counter::measure;

/// Names are never freed, and each key that is typed in a name makes a new one.
#[test]
fn typing_keeps_only_the_names() {
    let file = bevy_loot_core::format::FilePath::new("typed.loot.ron");
    let mut workspace = bevy_loot_cli::ide::Workspace::default();
    let mut type_keys = |keys: std::ops::Range<u32>| {
        for key in keys {
            let text = match key % 3 {
                0 => format!(r#"(drops: [(item: "typed_item_{key}")])"#),
                1 => format!(r#"(drops: [(table: "typed_path_{key}.loot.ron")])"#),
                _ => format!(r#"(items: {{"typed_item_{key}": (value: 1)}})"#),
            };
            workspace.insert(file, text.as_bytes());
            workspace.link(|_| Err(std::io::ErrorKind::NotFound.into()));
            workspace.snapshot().check(|| {});
        }
    };
    type_keys(0..30);
    let kept = measure(|| type_keys(30..3030)).bytes_current / 3000;
    println!("{kept} bytes for each key");
    assert!(kept < 200, "{kept} bytes for each key");
    assert!(workspace.files().count() <= 2);
}
