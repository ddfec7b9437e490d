//! Storage whose ids go dead with their item, so that timers need no cancelling.

use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Id {
    position: u32,
    generation: u32,
}

pub(super) struct Slab<T> {
    cells: Vec<(u32, Option<T>)>,
    free: Vec<u32>,
}

impl<T> Default for Slab<T> {
    fn default() -> Self {
        Self {
            cells: Vec::new(),
            free: Vec::new(),
        }
    }
}

impl<T> Slab<T> {
    pub fn len(&self) -> usize {
        self.cells.len() - self.free.len()
    }

    #[inline]
    pub fn insert(&mut self, item: T) -> Id {
        let position = self.free.pop().unwrap_or_else(|| {
            self.cells.push((0, None));
            self.cells.len() as u32 - 1
        });
        let (generation, cell) = &mut self.cells[position as usize];
        *cell = Some(item);
        Id {
            position,
            generation: *generation,
        }
    }

    #[inline]
    pub fn remove(&mut self, id: Id) -> T {
        let (generation, cell) = &mut self.cells[id.position as usize];
        debug_assert_eq!(*generation, id.generation);
        *generation = generation.wrapping_add(1);
        self.free.push(id.position);
        cell.take().expect("the id is live")
    }

    #[inline]
    pub fn get(&self, id: Id) -> Option<&T> {
        let (generation, cell) = &self.cells[id.position as usize];
        cell.as_ref().filter(|_| *generation == id.generation)
    }

    pub fn contains(&self, id: Id) -> bool {
        self.get(id).is_some()
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.cells.iter().filter_map(|(_, cell)| cell.as_ref())
    }
}

impl<T> Index<Id> for Slab<T> {
    type Output = T;
    #[inline]
    fn index(&self, id: Id) -> &T {
        self.get(id).expect("the id is live")
    }
}

impl<T> IndexMut<Id> for Slab<T> {
    #[inline]
    fn index_mut(&mut self, id: Id) -> &mut T {
        debug_assert!(self.contains(id));
        self.cells[id.position as usize]
            .1
            .as_mut()
            .expect("the id is live")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_goes_dead_with_its_item_though_its_cell_is_used_again() {
        let mut slab = Slab::default();
        let [first, ..] = ['a', 'b', 'c'].map(|item| slab.insert(item));
        assert_eq!((slab.remove(first), slab.len()), ('a', 2));
        let fourth = slab.insert('d');
        assert!(slab.contains(fourth) && !slab.contains(first));
        assert_eq!(slab.iter().collect::<String>(), "dbc");
    }
}
