//! Single-linkage clustering of seeds, in one sweep along the first text.

use super::ranges::extents;
use super::seeds::Seed;
use super::sets::DisjointSets;
use super::{MATCH, QUERY};

/// The clusters of at least `least` seeds. Two seeds are linked if they are at most `gaps[side]` words apart in each
/// text. `seeds` must be in the order of the first text, and each cluster keeps that order.
pub(super) fn clusters(seeds: &[Seed], gaps: [u32; 2], least: usize) -> Vec<Vec<Seed>> {
    let Some([_, extent]) = extents(seeds.iter().map(|seed| seed.at)) else { return Vec::new() };
    // The match is cut into bands as wide as its gap. Recent seeds of one band are all linked
    // already, so a seed needs one link to each of three bands.
    let width = gaps[MATCH] as usize + 1;
    let mut latest: Vec<Option<u32>> = vec![None; extent.len() / width + 3];
    let mut earlier: Vec<Option<u32>> = Vec::with_capacity(seeds.len());
    let mut sets = DisjointSets::new(seeds.len());
    for (index, seed) in seeds.iter().enumerate() {
        let band = (seed.at(MATCH) - extent.start) / width + 1;
        let is_near = |other: u32, side: usize| seed.at[side].abs_diff(seeds[other as usize].at[side]) <= gaps[side];
        for &last in &latest[band - 1..=band + 1] {
            let in_band = std::iter::successors(last, |&other| earlier[other as usize]);
            if let Some(other) = in_band.take_while(|&other| is_near(other, QUERY)).find(|&other| is_near(other, MATCH))
            {
                sets.join(index, other as usize);
            }
        }
        earlier.push(latest[band].replace(index as u32));
    }
    sets.groups(least).into_iter().map(|group| group.into_iter().map(|index| seeds[index]).collect()).collect()
}
