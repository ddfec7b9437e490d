//! Keys of all groups, numbered in one range.

use std::rc::Rc;

use crate::fact::Key;
use crate::scenario::Group;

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
        let group = match &self.bounds[..] {
            [_, _] => 0,
            bounds => bounds[1..].partition_point(|&end| end <= id),
        };
        Key {
            id,
            group: group as u16,
        }
    }
}
