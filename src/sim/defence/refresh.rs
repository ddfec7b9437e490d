//! Loads that no request waits for: `stale_while_revalidate` and `refresh_timer`.

use crate::scenario::Level;
use crate::sim::cache::Ticket;
use crate::sim::engine::Simulation;
use crate::sim::request::{Fetch, Purpose};

impl Simulation<'_> {
    /// Reloads the entry at `level` on the path of `cause`, unless such a load holds its lock.
    pub fn refresh(&mut self, cause: &Fetch, level: Level) {
        if self.load_under_way(cause, level).is_some() {
            return;
        }
        let fetch = Fetch::new(
            cause.key,
            cause.route,
            cause.path,
            self.now(),
            Purpose::Refresh,
        );
        let id = self.fetches.insert(fetch);
        self.miss(id, level);
    }

    pub fn fire_refresh_timer(&mut self, level: Level, ticket: Ticket) {
        let now = self.now();
        if let Some(place) = self.layer_mut(level).fire_refresh_timer(ticket, now) {
            let route = self.router.any_route().through(level, place.copy);
            let path = self
                .group_of(place.key)
                .path()
                .map(|(level, _)| level)
                .collect();
            self.refresh(
                &Fetch::new(place.key, route, path, now, Purpose::Refresh),
                level,
            );
        }
    }
}
