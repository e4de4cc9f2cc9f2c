//! The hash of a feature. Stored fingerprints depend on it.

use crate::text::hash_text;

/// The constants are the first digits of π and of the golden ratio.
#[inline]
pub(super) fn hash_feature(feature: &str) -> u64 {
    let mut padded = [0; 16];
    match padded.get_mut(..feature.len()) {
        Some(start) if !feature.ends_with('\0') => start.copy_from_slice(feature.as_bytes()),
        _ => return hash_text(feature),
    }
    let whole = u128::from_le_bytes(padded);
    let [low, high] = [whole as u64, (whole >> 64) as u64];
    let product = u128::from(low ^ 0x243f_6a88_85a3_08d3) * u128::from(high ^ 0x1319_8a2e_0370_7344);
    (product as u64 ^ (product >> 64) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn similar_features_spread_as_random_ones_would() {
        for stem in ["", "word", "eightchr", "a b c d e f"] {
            let mut hit = vec![false; 8192];
            (0..8192).for_each(|number| hit[(hash_feature(&format!("{stem}{number}")) >> 51) as usize] = true);
            // 8192 × (1 − 1/e), give or take four standard deviations.
            assert!(hit.iter().filter(|&&hit| hit).count().abs_diff(5178) < 113, "{stem}");
        }
    }
}
