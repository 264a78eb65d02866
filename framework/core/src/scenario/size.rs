//! An amount of data as Kubernetes writes it, such as `200Mi`.

use serde::{Deserialize, Serialize};

use super::Text;

const UNITS: [(&str, u64); 6] =
    [("Gi", 1 << 30), ("Mi", 1 << 20), ("Ki", 1 << 10), ("G", 1_000_000_000), ("M", 1_000_000), ("k", 1000)];

/// In bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "Text", into = "String")]
pub struct Size(pub u64);

impl TryFrom<Text> for Size {
    type Error = String;

    fn try_from(Text(text): Text) -> Result<Self, String> {
        let bytes = |(unit, factor): &(&str, u64)| text.strip_suffix(unit)?.parse::<u64>().ok()?.checked_mul(*factor);
        let refusal = || format!("`{text}` is not a size; write a whole number and a unit, as in 200Mi");
        UNITS.iter().find_map(bytes).map(Self).ok_or_else(refusal)
    }
}

impl From<Size> for String {
    fn from(Size(bytes): Size) -> Self {
        let (unit, factor) = UNITS.iter().find(|(_, factor)| bytes.is_multiple_of(*factor)).unwrap_or(&UNITS[5]);
        format!("{}{unit}", bytes / factor)
    }
}
