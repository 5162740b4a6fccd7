//! The serialized form of a wait.

use serde::{Serialize, Serializer, ser::SerializeStruct};

use crate::odds::Wait;

/// Writes the main figures, and not the whole distribution.
impl Serialize for Wait {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Wait", 9)?;
        fields.serialize_field("mean", &self.mean)?;
        fields.serialize_field("p50", &self.p50)?;
        fields.serialize_field("p90", &self.p90)?;
        fields.serialize_field("p99", &self.p99)?;
        fields.serialize_field("worst", &self.worst)?;
        fields.serialize_field("exact", &self.exact)?;
        fields.serialize_field("low", &self.mean_interval.low)?;
        fields.serialize_field("high", &self.mean_interval.high)?;
        fields.serialize_field("known_until", &self.known_until)?;
        fields.end()
    }
}
