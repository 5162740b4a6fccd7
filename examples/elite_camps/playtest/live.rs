//! The live link to `loot edit`.

use bevy::prelude::*;
use bevy_loot::live::{LiveLink, LootLivePlugin};

use crate::{
    Options,
    game::{FrameStep, Toast},
};

pub fn plugin(app: &mut App) {
    if let Some(address) = app.world().resource::<Options>().live.clone() {
        app.add_plugins(LootLivePlugin::new(&address))
            .add_systems(Update, announce.in_set(FrameStep::Switch));
    }
}

fn announce(
    link: Option<Res<LiveLink>>,
    mut announced: Local<&'static str>,
    mut toasts: MessageWriter<Toast>,
) {
    let news = match link.map(|link| link.is_connected()) {
        Some(true) => "Linked to the editor: each save changes the next kill",
        Some(false) => "Waiting for `loot edit --live`",
        None => "The live link is off: its address is not one from `loot edit --live`",
    };
    if std::mem::replace(&mut *announced, news) != news {
        toasts.write(Toast(news.into()));
    }
}
