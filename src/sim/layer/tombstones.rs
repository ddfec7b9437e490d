//! Why each place that holds no entry lost its last one, as a code of 16 bits. Zero is for none.

use prefetch_index::prefetch_index;

use crate::fact::{Cause, EventId, Place, Reason};

/// Beyond this many, places share their cells.
const MOST_CELLS: usize = 1 << 27;
/// The reasons that an event can lie behind come first in [`Reason::ALL`].
const WITH_EVENTS: u16 = 6;
const FIRST_EVENT_CODE: u16 = 2 * WITH_EVENTS;

#[inline]
pub(super) fn encode(Cause { reason, event }: Cause) -> u16 {
    event.map_or(1, |it| FIRST_EVENT_CODE + (it.get() - 1) * WITH_EVENTS) + reason as u16
}

#[inline]
pub(super) fn decode(code: u16) -> Option<Cause> {
    let (reason, event) = match code.checked_sub(FIRST_EVENT_CODE) {
        Some(code) => (code % WITH_EVENTS, EventId::new(code / WITH_EVENTS + 1)),
        None => (code.checked_sub(1)?, None),
    };
    Some(Reason::ALL[usize::from(reason)].by(event))
}

/// The codes of a layer whose absent places have no entry to keep them in.
pub(super) struct Tombstones {
    copies: usize,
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
    pub fn set(&mut self, place: Place, code: u16) {
        let cell = self.cell(place);
        if let Some(kept) = self.codes.get_mut(cell) {
            *kept = code;
        }
    }

    #[inline]
    pub fn get(&self, place: Place) -> u16 {
        self.codes.get(self.cell(place)).copied().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cause_comes_back_whole_up_to_the_last_event_allowed() {
        assert_eq!(decode(0), None);
        for (event, reasons) in [(0, 10), (1, 6), (10_000, 6)] {
            for reason in &Reason::ALL[..reasons] {
                let cause = reason.by(EventId::new(event));
                assert_eq!(decode(encode(cause)), Some(cause));
            }
        }
    }
}
