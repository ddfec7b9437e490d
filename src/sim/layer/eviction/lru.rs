//! Least recently used: a ring of links for each copy.

use super::{FORESEEN, Policy};
use crate::sim::layer::store::{Column, Slot};
use crate::time::Instant;

#[derive(Clone, Copy, Default)]
struct Link {
    older: u32,
    newer: u32,
}

/// Link `copy` closes that copy's ring, between its newest and oldest; the slots' links follow.
pub(super) struct Lru {
    copies: u32,
    links: Column<Link>,
}

impl Lru {
    pub fn new(copies: usize) -> Self {
        let (copies, mut links) = (copies as u32, Column::default());
        for copy in 0..copies {
            links[copy] = Link {
                older: copy,
                newer: copy,
            };
        }
        Self { copies, links }
    }
}

impl Policy for Lru {
    fn add(&mut self, copy: usize, slot: Slot, _: Instant) {
        let (head, link) = (copy as u32, self.copies + slot);
        let newest = std::mem::replace(&mut self.links[head].older, link);
        self.links[newest].newer = link;
        self.links[link] = Link {
            older: newest,
            newer: head,
        };
    }

    fn remove(&mut self, _: usize, slot: Slot) {
        let Link { older, newer } = self.links[self.copies + slot];
        self.links[older].newer = newer;
        self.links[newer].older = older;
    }

    fn victim(&mut self, copy: usize) -> Option<Slot> {
        self.links[copy as u32].newer.checked_sub(self.copies)
    }

    fn foresee(&self, copy: usize, victims: &mut Vec<Slot>) {
        let links = std::iter::successors(Some(copy as u32), |&link| Some(self.links[link].newer));
        let slots = links
            .skip(1)
            .map_while(|link| link.checked_sub(self.copies));
        victims.extend(slots.take(FORESEEN));
    }

    fn hit(&mut self, copy: usize, slot: Slot, now: Instant) {
        self.remove(copy, slot);
        self.add(copy, slot, now);
    }

    fn overwritten(&mut self, copy: usize, slot: Slot, now: Instant) {
        self.hit(copy, slot, now);
    }
}
