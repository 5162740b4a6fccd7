//! The elite camp in the `lootr` crate.

use bevy_loot::{rand_core::Rng, rng::Keyed};
use lootr::{Lootr, drops::DropBuilder, item::Item};

use super::camp::{ENTRIES, generator};

struct ForLootr(Keyed);

impl rand_core_06::RngCore for ForLootr {
    fn next_u32(&mut self) -> u32 {
        self.0.next_u32()
    }

    fn next_u64(&mut self) -> u64 {
        self.0.next_u64()
    }

    fn fill_bytes(&mut self, bytes: &mut [u8]) {
        self.0.fill_bytes(bytes);
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), rand_core_06::Error> {
        self.0.fill_bytes(bytes);
        Ok(())
    }
}

/// Three drops of one item each. It has no weights, and an amount there would be that many clones.
pub fn lootr_kill() -> impl FnMut() {
    let bag = Lootr::from(ENTRIES.iter().map(|entry| Item::a(entry.item)).collect());
    let drops = [(); 3].map(|()| DropBuilder::new().build());
    let mut rng = ForLootr(generator());
    move || {
        std::hint::black_box(bag.loot_seeded(&drops, &mut rng));
    }
}
