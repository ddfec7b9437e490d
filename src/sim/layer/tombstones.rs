//! Why each place that holds no entry lost its last one.

use prefetch_index::prefetch_index;

use crate::fact::{Cause, EventId, Place, Reason};

/// Beyond this many, places share their cells.
const MOST_CELLS: usize = 1 << 27;
/// The reasons that an event can lie behind come first in [`Reason::ALL`].
const WITH_EVENTS: u16 = 6;
const FIRST_EVENT_CODE: u16 = 2 * WITH_EVENTS;

#[derive(Default)]
pub(super) struct Tombstones {
    copies: usize,
    /// Zero, which takes no memory until written, where there has been no entry.
    codes: Vec<u16>,
}

impl Tombstones {
    pub fn new(keys: usize, copies: u32) -> Self {
        let copies = copies as usize;
        let codes = vec![0; (keys * copies).min(MOST_CELLS)];
        Self { copies, codes }
    }

    #[inline]
    fn cell(&self, place: Place) -> usize {
        (place.key.id as usize * self.copies + place.copy as usize) % MOST_CELLS
    }

    #[inline]
    pub fn touch(&self, place: Place) {
        prefetch_index(&self.codes, self.cell(place));
    }

    #[inline]
    pub fn set(&mut self, place: Place, Cause { reason, event }: Cause) {
        let first = event.map_or(1, |event| {
            FIRST_EVENT_CODE + (event.get() - 1) * WITH_EVENTS
        });
        let cell = self.cell(place);
        if let Some(code) = self.codes.get_mut(cell) {
            *code = first + reason as u16;
        }
    }

    #[inline]
    pub fn get(&self, place: Place) -> Option<Cause> {
        let code = *self.codes.get(self.cell(place))?;
        let (reason, event) = match code.checked_sub(FIRST_EVENT_CODE) {
            Some(code) => (code % WITH_EVENTS, EventId::new(code / WITH_EVENTS + 1)),
            None => (code.checked_sub(1)?, None),
        };
        Some(Reason::ALL[usize::from(reason)].by(event))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fact::Key;

    #[test]
    fn a_cause_comes_back_whole_up_to_the_last_event_allowed() {
        let (mut tombstones, key) = (Tombstones::new(2, 3), Key { id: 1, group: 0 });
        let place = Place { key, copy: 2 };
        assert_eq!(tombstones.get(place), None);
        for (event, reasons) in [(0, 9), (1, 6), (10_000, 6)] {
            for reason in &Reason::ALL[..reasons] {
                let cause = reason.by(EventId::new(event));
                tombstones.set(place, cause);
                assert_eq!(tombstones.get(place), Some(cause));
            }
        }
    }
}
