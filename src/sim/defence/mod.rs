//! Defences against a stampede, a file each. The request path calls them at the points where they
//! act. Those that only change an entry's life (`xfetch`, `sliding`, `extend`, `respect_budget`,
//! `version_check`) belong to the layer.

mod bypass;
mod coalesce;
mod invalidation;
mod lock;
mod refresh;
mod stale_if_error;

pub(super) use bypass::Bypass;
pub(super) use coalesce::Flights;
