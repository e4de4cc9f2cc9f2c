//! Huffman code lengths, with ties settled as zlib settles them: that changes no symbol's total,
//! but it does change the size of the table.

/// Enough for the largest alphabet's leaves and inner nodes.
const NODES: usize = 1 << NODE_BITS;
const NODE_BITS: u32 = 10;
const DEPTH_BITS: u32 = 7;

/// A subtree as one number: its count, then its depth, then its root. The root takes no part in the order.
#[derive(Clone, Copy, Default)]
struct Tree(u32);

impl Tree {
    fn new(count: u32, depth: u32, root: usize) -> Self {
        Self((count << DEPTH_BITS | depth) << NODE_BITS | root as u32)
    }

    fn root(self) -> usize {
        self.0 as usize % NODES
    }

    fn order(self) -> u32 {
        self.0 >> NODE_BITS
    }

    fn join(self, other: Self, root: usize) -> Self {
        let depth = |tree: Self| tree.order() % (1 << DEPTH_BITS);
        let count = (self.order() >> DEPTH_BITS) + (other.order() >> DEPTH_BITS);
        Self::new(count, depth(self).max(depth(other)) + 1, root)
    }
}

/// A binary heap in `trees[1..=len]`.
struct Heap {
    trees: [Tree; 512],
    len: usize,
}

impl Heap {
    fn add(&mut self, count: u16, symbol: usize) {
        self.trees[self.len + 1] = Tree::new(count.into(), 0, symbol);
        self.len += usize::from(count > 0);
    }

    /// Puts `tree` at `at`, or as far below as it belongs.
    #[inline]
    fn sink(&mut self, tree: Tree, mut at: usize) {
        while 2 * at <= self.len {
            let (left, right) = (self.trees[2 * at], self.trees[2 * at + 1]);
            let child = 2 * at + usize::from((2 * at < self.len) & (right.order() <= left.order()));
            if tree.order() <= self.trees[child].order() {
                break;
            }
            self.trees[at] = self.trees[child];
            at = child;
        }
        self.trees[at] = tree;
    }
}

/// The counts add up to less than 2¹⁵.
pub(super) fn code_lengths<const N: usize>(counts: &[u16; N], longest: usize) -> [u8; N] {
    let mut heap = Heap { trees: [Tree::default(); 512], len: 0 };
    counts.iter().enumerate().for_each(|(symbol, &count)| heap.add(count, symbol));
    // A code needs two symbols.
    while heap.len < 2 {
        let next = if heap.len == 0 { 0 } else { heap.trees[1].root() + 1 };
        heap.add(1, if next <= 2 { next } else { 0 });
    }
    (1..=heap.len / 2).rev().for_each(|at| heap.sink(heap.trees[at], at));

    // Inner node N + i joins `joined[i]`.
    let (mut joined, joins) = ([[0_u16; 2]; N], heap.len - 1);
    for (children, root) in joined[..joins].iter_mut().zip(N..) {
        let least = heap.trees[1];
        heap.len -= 1;
        heap.sink(heap.trees[heap.len + 1], 1);
        let next = heap.trees[1];
        heap.sink(least.join(next, root), 1);
        *children = [least.root() as u16, next.root() as u16];
    }

    let (mut depths, mut too_deep) = ([0_u8; NODES], 0_usize);
    for (at, children) in joined[..joins].iter().enumerate().rev() {
        let depth = depths[N + at] + 1;
        too_deep += usize::from(usize::from(depth) > longest);
        children.iter().for_each(|&child| depths[usize::from(child)] = depth.min(longest as u8));
    }
    let mut lengths = std::array::from_fn(|symbol| depths[symbol]);
    if too_deep > 0 {
        let rarest_first = joined[..joins].as_flattened().iter().map(|&node| node.into()).filter(|&node| node < N);
        rebalance(&mut lengths, longest, too_deep, rarest_first);
    }
    lengths
}

/// Makes room for the `too_deep` pairs of nodes that were cut to `longest`, by moving a leaf down for each.
#[cold]
fn rebalance(lengths: &mut [u8], longest: usize, too_deep: usize, rarest_first: impl Iterator<Item = usize>) {
    let mut leaves = vec![0; longest + 1];
    lengths.iter().for_each(|&len| leaves[usize::from(len)] += 1);
    for _ in 0..too_deep {
        let Some(depth) = (1..longest).rfind(|&depth| leaves[depth] > 0) else { break };
        leaves[depth] -= 1;
        leaves[depth + 1] += 2;
        leaves[longest] -= 1;
    }
    let longest_first = (1..=longest).rev().flat_map(|depth| std::iter::repeat_n(depth as u8, leaves[depth]));
    rarest_first.zip(longest_first).for_each(|(symbol, len)| lengths[symbol] = len);
}
