//! Keys of all groups, numbered in one range, and their places in a layer.

use std::rc::Rc;

use crate::scenario::Group;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Key {
    /// Unique over all groups.
    pub id: u32,
    group: u16,
}

impl Key {
    #[inline]
    pub fn group(self) -> usize {
        self.group.into()
    }
}

/// A key in one copy of a layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub key: Key,
    pub copy: u32,
}

impl Place {
    /// The place as one number, which hashes quickly.
    #[inline]
    pub fn packed(self) -> u64 {
        u64::from(self.copy) << 32 | u64::from(self.key.id)
    }
}

#[derive(Clone)]
pub(super) struct Keyspace {
    /// Each group's first id, then the number of keys.
    bounds: Rc<[u32]>,
}

impl Keyspace {
    pub fn new(groups: &[Group]) -> Self {
        let ends = groups.iter().scan(0, |end, group| {
            *end += group.traffic.keys;
            Some(*end)
        });
        Self {
            bounds: std::iter::once(0).chain(ends).collect(),
        }
    }

    pub fn len(&self) -> usize {
        self.bounds[self.bounds.len() - 1] as usize
    }

    /// The key with this number within its group.
    #[inline]
    pub fn key(&self, group: usize, rank: u32) -> Key {
        Key {
            id: self.bounds[group] + rank,
            group: group as u16,
        }
    }

    #[inline]
    pub fn rank(&self, key: Key) -> u32 {
        key.id - self.bounds[key.group()]
    }

    #[inline]
    pub fn with_id(&self, id: u32) -> Key {
        let group = self.bounds[1..self.bounds.len() - 1].partition_point(|&first| first <= id);
        Key {
            id,
            group: group as u16,
        }
    }
}
