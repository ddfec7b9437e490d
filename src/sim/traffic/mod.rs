//! Requests that are taken one by one: Poisson streams, replayed traces and closed-loop clients.

mod heat;
mod picker;
mod rate;
mod replay;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::io;

pub(super) use heat::Heat;
use picker::KeyPicker;
pub(super) use picker::{KeyTable, PageKeys};
pub(super) use rate::RateCurve;

use super::random::{Draw, Seed};
use crate::import::Operation;
use crate::metrics::Pace;
use crate::scenario::{Demand, Group, Scenario};
use crate::time::{Instant, Span};

/// This many keys are known ahead, so that the waits for their entries in memory overlap.
const BATCH: usize = 64;

pub(super) struct Arrivals<'a> {
    /// By group.
    streams: Vec<Generator<'a>>,
    /// When each group's stream next acts.
    upcoming: BinaryHeap<Reverse<(Instant, u16)>>,
    next: Instant,
}

enum Generator<'a> {
    Silent,
    Poisson(Poisson),
    Clients(KeyPicker),
    Replay(replay::Replayer<'a>),
}

struct Poisson {
    rate: RateCurve,
    keys: KeyPicker,
    ingress: Ingress,
}

impl Poisson {
    #[inline(always)]
    fn next_after(&mut self, now: Instant) -> Instant {
        self.rate.after(now, self.keys.rng.exponential())
    }
}

/// What is already settled about a request when it arrives.
#[derive(Clone, Copy, Debug)]
pub(super) enum Ingress {
    Anywhere,
    /// It bypasses the front layer.
    Bypassing,
    /// It reads this copy of the front layer, or any, after this much work.
    After(Span, Option<u32>),
    /// It reads this copy of the front layer; if `early`, XFetch has chosen it.
    Through {
        copy: u32,
        early: bool,
    },
}

impl Ingress {
    #[inline]
    pub fn is_early(self) -> bool {
        matches!(self, Ingress::Through { early: true, .. })
    }
}

/// What a stream does when its time comes.
pub(super) enum Act {
    Ask { rank: u32, ingress: Ingress },
    Traced(Operation),
}

impl<'a> Arrivals<'a> {
    pub fn new(
        scenario: &'a Scenario,
        heat: &Heat<'_>,
        paces: &[Pace],
        witness_share: f64,
        seed: Seed,
    ) -> io::Result<Self> {
        let (mut streams, mut upcoming) = (Vec::new(), BinaryHeap::new());
        for (index, group) in scenario.groups().iter().enumerate() {
            let picker = || KeyPicker::new(heat.table(index).clone(), seed.of(index));
            let mut stream = match &group.traffic.demand {
                Demand::Poisson(_) => {
                    // Under fast-forward only the requests that bypass the front layer, or go to the witness, are left.
                    let (rate, ingress) = match paces[index] {
                        Pace::FastForward => (
                            RateCurve::of(scenario, index, Group::front_bypass),
                            Ingress::Bypassing,
                        ),
                        Pace::ThroughLocals => (
                            RateCurve::of(scenario, index, |_| witness_share),
                            Ingress::Through {
                                copy: 0,
                                early: false,
                            },
                        ),
                        Pace::EveryRequest(_) => {
                            (RateCurve::of(scenario, index, |_| 1.0), Ingress::Anywhere)
                        }
                    };
                    if rate.mass(Instant::START, scenario.end()) > 0.0 {
                        Generator::Poisson(Poisson {
                            rate,
                            keys: picker(),
                            ingress,
                        })
                    } else {
                        Generator::Silent
                    }
                }
                Demand::Clients { .. } => Generator::Clients(picker()),
                Demand::Replay(replay) => {
                    Generator::Replay(replay::Replayer::new(replay, group.traffic.keys)?)
                }
            };
            let first = match &mut stream {
                Generator::Poisson(poisson) => poisson.next_after(Instant::START),
                Generator::Replay(replayer) => replayer.next(),
                Generator::Silent | Generator::Clients(_) => Instant::NEVER,
            };
            streams.push(stream);
            upcoming.push(Reverse((first, index as u16)));
        }
        let next = upcoming.peek().map_or(Instant::NEVER, |first| first.0.0);
        Ok(Self {
            streams,
            upcoming,
            next,
        })
    }

    #[inline]
    pub fn next(&self) -> Instant {
        self.next
    }

    #[inline]
    pub fn pop(&mut self, preview: impl Fn(usize, &[u32])) -> io::Result<(usize, Act)> {
        let mut first: PeekMut<'_, _> = self.upcoming.peek_mut().expect("there is a group");
        let Reverse((at, group)) = &mut *first;
        let group = usize::from(*group);
        let act = match &mut self.streams[group] {
            Generator::Poisson(poisson) => {
                *at = poisson.next_after(*at);
                Act::Ask {
                    rank: poisson.keys.rank(|ranks| preview(group, ranks)),
                    ingress: poisson.ingress,
                }
            }
            Generator::Replay(replayer) => {
                let operation = replayer.pop(|ranks| preview(group, ranks))?;
                *at = replayer.next();
                Act::Traced(operation)
            }
            Generator::Silent | Generator::Clients(_) => unreachable!("their time never comes"),
        };
        drop(first);
        self.next = self
            .upcoming
            .peek()
            .map_or(Instant::NEVER, |first| first.0.0);
        Ok((group, act))
    }

    /// How long a client that has had its answer thinks; `None` if the group has no clients.
    #[inline]
    pub fn think(&mut self, index: usize, group: &Group) -> Option<Span> {
        match (&group.traffic.demand, &mut self.streams[index]) {
            (&Demand::Clients { think, .. }, Generator::Clients(it)) => {
                Some(it.rng.duration(think))
            }
            _ => None,
        }
    }

    /// The rank of the key that a client asks for.
    pub fn client_asks(&mut self, group: usize) -> Option<u32> {
        match &mut self.streams[group] {
            Generator::Clients(picker) => Some(picker.rank(|_| ())),
            _ => None,
        }
    }

    /// Whether the group replays a trace that has no more to give.
    pub fn is_exhausted(&self, group: usize) -> bool {
        matches!(&self.streams[group], Generator::Replay(it) if it.next() == Instant::NEVER)
    }

    /// The TTL that a trace last gave a key, where `use_ttls` asks for it.
    #[inline]
    pub fn traced_ttl(&self, group: usize, rank: impl Fn() -> u32) -> Option<Span> {
        match &self.streams[group] {
            Generator::Replay(replayer) => replayer.ttl_of(rank()),
            _ => None,
        }
    }
}
