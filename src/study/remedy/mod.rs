//! The settings of each known remedy for a given scenario, which findings name and `advise` tries.
//! A remedy has no settings if it is in force already, or has nothing to act on.

mod defences;
mod jitter;
pub(super) mod lifetime;
mod overload;
pub(super) mod round;

pub(super) use defences::{
    coalesce, longer_lock, negative_ttl, stale_if_error, stale_while_revalidate, xfetch,
};
pub(super) use jitter::{JITTER_WIDTHS, jitter};
pub(super) use overload::{calmer_retries, keep_abandoned_loads, pool};
