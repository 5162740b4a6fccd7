//! Work that the next key press stops.

use bevy_loot_cli::ide::{Cancellation, Workspace};

#[test]
fn a_cancelled_link_is_done_by_the_next_one() {
    let mut workspace = Workspace::default();
    workspace.insert("a.loot.ron".into(), br#"(drops: [(table: "b.loot.ron")])"#);
    let cancellation = Cancellation::default();
    let read = |_: &str| {
        cancellation.cancel();
        Ok(br#"(drops: [(item: "a", chance: 2)])"#.to_vec())
    };
    assert_eq!(cancellation.run(|| workspace.link(read)), None);
    assert!(workspace.diagnostics().is_empty());
    workspace.link(|_| unreachable!());
    assert_eq!(workspace.diagnostics()[0].file.as_str(), "b.loot.ron");
}
