//! Union-find (disjoint sets), with path halving.

/// A partition of the numbers from 0 up to some size into sets, which can be joined.
pub(crate) struct DisjointSets {
    /// Each member's parent in the tree of its set. A parent is never greater than its child, so the root of a set is
    /// its least member.
    parents: Vec<u32>,
}

impl DisjointSets {
    pub fn new(size: usize) -> Self {
        Self { parents: (0..size as u32).collect() }
    }

    pub fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[a.max(b)] = a.min(b) as u32;
    }

    /// The sets that have at least `least` members. Each set is in rising order, and the sets are ordered by their
    /// least members.
    pub fn groups(mut self, least: usize) -> Vec<Vec<usize>> {
        let mut sizes = vec![0_u32; self.parents.len()];
        for member in 0..self.parents.len() {
            self.parents[member] = self.parents[self.parents[member] as usize];
            sizes[self.parents[member] as usize] += 1;
        }
        let mut groups: Vec<Vec<usize>> = Vec::new();
        let mut group_of = vec![0_u32; sizes.len()];
        for (member, root) in self.parents.iter().map(|&root| root as usize).enumerate() {
            if (sizes[root] as usize) < least {
                continue;
            }
            if member == root {
                group_of[root] = groups.len() as u32;
                groups.push(Vec::with_capacity(sizes[root] as usize));
            }
            groups[group_of[root] as usize].push(member);
        }
        groups
    }

    fn root(&mut self, mut member: usize) -> usize {
        while self.parents[member] as usize != member {
            self.parents[member] = self.parents[self.parents[member] as usize];
            member = self.parents[member] as usize;
        }
        member
    }
}
