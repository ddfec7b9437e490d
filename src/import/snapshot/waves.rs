//! The seconds in which most keys expire.

use std::cmp::Reverse;
use std::fmt;
use std::ops::Range;

use crate::import::wording::counted;
use crate::time::Span;

pub(super) const RANKS: [&str; 3] = ["largest wave", "second wave", "third wave"];

/// Keys that expire within one second of each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Wave {
    /// When the first of them expires.
    pub after: Span,
    pub keys: u64,
}

/// The largest waves among sorted TTLs, largest first. No key is in two of them.
pub(super) fn largest(ttls: &[Span]) -> Vec<Wave> {
    let (mut stretches, mut waves) = (vec![ttls], Vec::new());
    while waves.len() < RANKS.len() {
        let candidates = stretches.iter().copied().map(fullest_second).enumerate();
        let best = candidates.min_by_key(|(_, keys)| Reverse(keys.len()));
        let Some((index, keys)) = best.filter(|(_, keys)| !keys.is_empty()) else {
            break;
        };
        let ttls = stretches[index];
        waves.push(Wave {
            after: ttls[keys.start],
            keys: keys.len() as u64,
        });
        stretches.splice(index..=index, [&ttls[..keys.start], &ttls[keys.end..]]);
    }
    waves
}

/// The window slides, so that a wave across the turn of a second is not seen as two.
fn fullest_second(ttls: &[Span]) -> Range<usize> {
    let (mut fullest, mut start) = (0..0, 0);
    for (last, &ttl) in ttls.iter().enumerate() {
        while ttl - ttls[start] >= Span::SECOND {
            start += 1;
        }
        if last + 1 - start > fullest.len() {
            fullest = start..last + 1;
        }
    }
    fullest
}

/// `41,200 keys expire within 1 s, in 3 h 12 min`.
impl fmt::Display for Wave {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if self.keys == 1 { "expires" } else { "expire" };
        write!(f, "{} {verb} within 1 s, in ", counted(self.keys, "key"))?;
        let seconds = self.after.seconds().round() as u64;
        let minutes = (seconds + 30) / 60;
        let ((large, unit), (small, subunit)) = match seconds {
            ..60 => return write!(f, "{seconds} s"),
            60..3_600 => ((seconds / 60, "min"), (seconds % 60, "s")),
            3_600..172_800 => ((minutes / 60, "h"), (minutes % 60, "min")),
            _ => ((minutes / 1_440, "d"), (minutes / 60 % 24, "h")),
        };
        write!(f, "{large} {unit}")?;
        if small > 0 {
            write!(f, " {small} {subunit}")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waves_cross_whole_seconds_and_share_no_key() {
        let ttls = [1_000, 9_600, 9_900, 10_200, 10_600, 30_000, 30_999].map(Span::from_millis);
        let waves: Vec<_> = largest(&ttls)
            .iter()
            .map(|wave| (wave.after.seconds(), wave.keys))
            .collect();
        assert_eq!(waves, [(9.6, 3), (30.0, 2), (1.0, 1)]);
    }

    #[test]
    fn a_wave_reads_as_a_sentence() {
        let wave = |seconds| {
            Wave {
                after: Span::from_secs(seconds),
                keys: 41_200,
            }
            .to_string()
        };
        assert_eq!(wave(11_519), "41,200 keys expire within 1 s, in 3 h 12 min");
        assert!(wave(59).ends_with("in 59 s"));
        assert!(wave(600).ends_with("in 10 min"));
        assert!(wave(266_400).ends_with("in 3 d 2 h"));
    }
}
