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
pub(super) use rate::RateCurve;

use super::agenda::Timer;
use super::engine::Simulation;
use super::keys::Place;
use super::random::{Draw, Seed};
use super::request::Origin;
use crate::import::Operation;
use crate::metrics::Pace;
use crate::scenario::{Demand, Group, Level, Scenario};
use crate::time::{Instant, Span};

/// This many keys are known ahead, so that the waits for their entries in memory overlap.
const BATCH: usize = 64;

pub(super) struct Traffic<'a> {
    /// By group.
    streams: Vec<Stream<'a>>,
    /// When each group's stream next acts.
    upcoming: BinaryHeap<Reverse<(Instant, u16)>>,
    next: Instant,
    has_clients: bool,
}

enum Stream<'a> {
    Silent,
    Poisson(Poisson),
    Clients(KeyPicker),
    Replay(replay::Replayer<'a>),
}

struct Poisson {
    rate: RateCurve,
    keys: KeyPicker,
    origin: Origin,
}

impl Poisson {
    #[inline]
    fn next_after(&mut self, now: Instant) -> Instant {
        self.rate.after(now, self.keys.rng.exponential())
    }
}

/// What a stream does when its time comes.
enum Act {
    Ask { rank: u32, origin: Origin },
    Traced(Operation),
}

impl<'a> Traffic<'a> {
    pub fn new(
        scenario: &'a Scenario,
        heat: &Heat<'_>,
        paces: &[Pace],
        seed: Seed,
    ) -> io::Result<Self> {
        let (mut streams, mut upcoming) = (Vec::new(), BinaryHeap::new());
        for (index, group) in scenario.groups().iter().enumerate() {
            let picker = || KeyPicker::new(group, heat.popularity(index), seed.of(index));
            let mut stream = match &group.traffic.demand {
                Demand::Poisson(_) => {
                    // Under fast-forward only the requests that bypass the front layer are left.
                    let (rate, origin) = match paces[index] {
                        Pace::FastForward => (
                            RateCurve::of(scenario, index, Group::front_bypass),
                            Origin::Bypassing,
                        ),
                        Pace::EveryRequest(_) => {
                            (RateCurve::of(scenario, index, |_| 1.0), Origin::Anywhere)
                        }
                    };
                    if rate.mass(Instant::START, scenario.end()) > 0.0 {
                        Stream::Poisson(Poisson {
                            rate,
                            keys: picker(),
                            origin,
                        })
                    } else {
                        Stream::Silent
                    }
                }
                Demand::Clients { .. } => Stream::Clients(picker()),
                Demand::Replay(replay) => {
                    Stream::Replay(replay::Replayer::new(replay, group.traffic.keys)?)
                }
            };
            let first = match &mut stream {
                Stream::Poisson(poisson) => poisson.next_after(Instant::START),
                Stream::Replay(replayer) => replayer.next(),
                Stream::Silent | Stream::Clients(_) => Instant::NEVER,
            };
            streams.push(stream);
            upcoming.push(Reverse((first, index as u16)));
        }
        let next = upcoming.peek().map_or(Instant::NEVER, |first| first.0.0);
        Ok(Self {
            has_clients: (streams.iter()).any(|stream| matches!(stream, Stream::Clients(_))),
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
    fn pop(&mut self, preview: impl Fn(usize, u32)) -> io::Result<(usize, Act)> {
        let mut first: PeekMut<'_, _> = self.upcoming.peek_mut().expect("there is a group");
        let Reverse((at, group)) = &mut *first;
        let group = usize::from(*group);
        let act = match &mut self.streams[group] {
            Stream::Poisson(poisson) => {
                *at = poisson.next_after(*at);
                Act::Ask {
                    rank: poisson.keys.rank(|rank| preview(group, rank)),
                    origin: poisson.origin,
                }
            }
            Stream::Replay(replayer) => {
                let operation = replayer.pop(|rank| preview(group, rank))?;
                *at = replayer.next();
                Act::Traced(operation)
            }
            Stream::Silent | Stream::Clients(_) => unreachable!("their time never comes"),
        };
        drop(first);
        self.next = self
            .upcoming
            .peek()
            .map_or(Instant::NEVER, |first| first.0.0);
        Ok((group, act))
    }

    /// The TTL that a trace last gave a key, where `use_ttls` asks for it.
    #[inline]
    pub fn traced_ttl(&self, group: usize, rank: u32) -> Option<Span> {
        match &self.streams[group] {
            Stream::Replay(replayer) => replayer.ttl_of(rank),
            _ => None,
        }
    }
}

impl Simulation<'_> {
    #[inline]
    pub fn take_from_traffic(&mut self) -> io::Result<()> {
        let shared = &self.layers[Level::Cache as usize];
        let preview = |group, rank| {
            let key = self.keys.key(group, rank);
            shared.touch(Place { key, copy: 0 });
        };
        match self.traffic.pop(preview)? {
            (group, Act::Ask { rank, origin }) => self.arrive(self.keys.key(group, rank), origin),
            (group, Act::Traced(operation)) => self.replay(group, operation),
        }
        Ok(())
    }

    pub fn start_clients(&mut self, group: usize) {
        if let Demand::Clients { count, .. } = self.phase.groups[group].traffic.demand {
            (0..count).for_each(|_| self.release_client(group));
        }
    }

    /// If a client was waiting for the request that has just ended, it starts to think.
    #[inline(always)]
    pub fn release_client(&mut self, group: usize) {
        if self.traffic.has_clients {
            self.start_thinking(group);
        }
    }

    fn start_thinking(&mut self, group: usize) {
        if let Stream::Clients(picker) = &mut self.traffic.streams[group]
            && let Demand::Clients { think, .. } = self.phase.groups[group].traffic.demand
        {
            let timer = Timer::ClientAsks {
                group: group as u16,
            };
            self.agenda.after(picker.rng.duration(think), timer);
        }
    }

    pub fn client_asks(&mut self, group: usize) {
        if let Stream::Clients(picker) = &mut self.traffic.streams[group] {
            let key = self.keys.key(group, picker.rank(|_| ()));
            self.arrive(key, Origin::Anywhere);
        }
    }
}
