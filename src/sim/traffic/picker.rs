//! Which key each request asks for.

use std::hint::select_unpredictable;
use std::rc::Rc;

use rand::Rng as _;

use super::BATCH;
use crate::scenario::{Group, Popularity};
use crate::sim::random::{Concern, Draw, Rng, Seed};

/// Turns random bits into a key's rank, by popularity.
#[derive(Clone)]
pub(in crate::sim) struct KeyTable {
    count: u32,
    /// Empty where all keys are alike.
    aliases: Rc<[Alias]>,
}

/// One of the equally likely cells of Walker's alias method.
#[derive(Clone, Copy)]
struct Alias {
    /// The chance, in 2³²nds, that the cell gives its own key and not the `other`.
    own: u32,
    other: u32,
}

impl KeyTable {
    pub fn new(group: &Group, popularity: Popularity<'_>) -> Self {
        let count = group.traffic.keys;
        let aliases = match group.traffic.zipf {
            0.0 => Rc::default(),
            _ => aliases(count, |rank| popularity.share(rank)),
        };
        Self { count, aliases }
    }

    #[inline(always)]
    pub fn rank(&self, bits: u64) -> u32 {
        // The whole part picks the cell, and the fraction one of its two keys.
        let point = u128::from(bits) * u128::from(self.count);
        let (cell, fraction) = ((point >> 64) as u32, (point >> 32) as u32);
        let alias = self.aliases.get(cell as usize);
        alias.map_or(cell, |it| {
            select_unpredictable(fraction < it.own, cell, it.other)
        })
    }
}

/// The keys of one page, which take no memory: one is given, and a seed decides the others.
#[derive(Clone, Copy, Debug)]
pub(in crate::sim) struct PageKeys {
    pub seed: u64,
    pub position: u32,
    pub rank: u32,
}

impl PageKeys {
    #[inline(always)]
    pub fn rank_at(self, position: u32, table: &KeyTable) -> u32 {
        match position == self.position {
            true => self.rank,
            false => table.rank(Seed(self.seed).bits_at(position)),
        }
    }
}

pub(super) struct KeyPicker {
    table: KeyTable,
    drawn: [u32; BATCH],
    used: usize,
    pub rng: Rng,
}

impl KeyPicker {
    pub fn new(table: KeyTable, seed: Seed) -> Self {
        Self {
            table,
            drawn: [0; BATCH],
            used: BATCH,
            rng: seed.rng(Concern::Arrivals),
        }
    }

    /// `preview` is shown each key a little before its turn.
    #[inline]
    pub fn rank(&mut self, preview: impl Fn(&[u32])) -> u32 {
        if self.used >= BATCH {
            self.draw_batch();
            preview(&self.drawn);
        }
        self.used += 1;
        self.drawn[self.used - 1]
    }

    fn draw_batch(&mut self) {
        self.used = 0;
        match self.table.aliases.is_empty() {
            true => self.drawn.fill_with(|| self.rng.one_of(self.table.count)),
            false => self
                .drawn
                .fill_with(|| self.table.rank(self.rng.next_u64())),
        }
    }
}

/// For shares that add up to 1 and never rise, which lets one pass from both ends pair them.
fn aliases(count: u32, share: impl Fn(u32) -> f64) -> Rc<[Alias]> {
    let cells = |rank| share(rank) * f64::from(count);
    let alias = |own: f64, other| Alias {
        own: (own * 2_f64.powi(32)) as u32,
        other,
    };
    let mut table: Rc<[Alias]> = std::iter::repeat_n(alias(1.0, 0), count as usize).collect();
    let aliases = Rc::make_mut(&mut table);
    let (mut hot, mut left, mut cold) = (0, cells(0), count - 1);
    while hot < cold {
        if left < 1.0 {
            aliases[hot as usize] = alias(left, hot + 1);
            hot += 1;
            left += cells(hot) - 1.0;
        } else {
            let own = cells(cold);
            aliases[cold as usize] = alias(own, hot);
            cold -= 1;
            left += own - 1.0;
        }
    }
    aliases[hot as usize].other = hot;
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cells_give_each_key_its_share() {
        for (count, exponent) in [(1, 1.0), (2, 1.0), (7, 0.01), (500, 1.0), (500, 3.0)] {
            let weight = |rank: u32| f64::from(rank + 1).powf(-exponent);
            let total: f64 = (0..count).map(weight).sum();
            let mut cells = vec![0.0; count as usize];
            for (cell, alias) in aliases(count, |rank| weight(rank) / total)
                .iter()
                .enumerate()
            {
                let own = f64::from(alias.own) / 2_f64.powi(32);
                cells[cell] += own;
                cells[alias.other as usize] += 1.0 - own;
            }
            for (rank, cells) in (0..).zip(cells) {
                let error = cells / f64::from(count) - weight(rank) / total;
                assert!(error.abs() < 1e-9, "{count} keys, rank {rank}: {error}");
            }
        }
    }
}
