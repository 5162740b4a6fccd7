//! Prevents other crates from implementing the extension traits, so that those can gain methods.

use bevy::prelude::{App, Commands, World};

pub trait Sealed {}

impl Sealed for App {}
impl Sealed for Commands<'_, '_> {}
impl Sealed for World {}
