//! An attempt at its instance: the backlog, the worker, and the work before its first lookup.

use super::request::{Job, Request, Stage};
use super::{Path, Ready};
use crate::fact::{Fact, Failure, Level, Observer};
use crate::sim::agenda::{RequestId, Timer};
use crate::sim::resource::Admission;
use crate::time::Span;

impl<O: Observer> Path<'_, O> {
    /// Asks for a worker, and tells whether the attempt may read its keys at once.
    #[inline(always)]
    pub(super) fn enter_instance(&mut self, id: RequestId) -> bool {
        let (request, system) = (&mut self.requests[id], &mut self.system);
        let Some(instance) = system.app.serving(request.instance) else {
            return self.turn_away(id, Failure::NoInstance);
        };
        if std::mem::replace(&mut request.instance, instance) != instance {
            match &mut request.job {
                Job::Key(fetch) => self.fetches[*fetch].route.instance = instance,
                Job::Page(page) => page.route.instance = instance,
            }
        }
        let admission = (system.app).acquire(instance, id, system.agenda.now, &mut system.observer);
        system.watch_slack(instance);
        match admission {
            Admission::Granted => self.start_work(id),
            Admission::Queued => {
                request.stage = Stage::Queued;
                false
            }
            Admission::Refused => {
                system.report(Fact::Rejected(request.caller.group));
                self.turn_away(id, Failure::BacklogFull)
            }
        }
    }

    #[cold]
    fn turn_away(&mut self, id: RequestId, failure: Failure) -> bool {
        self.ready.push_back(match &mut self.requests[id].job {
            Job::Key(fetch) => Ready::Finish(*fetch, Err(failure)),
            Job::Page(page) => {
                page.lose(failure);
                Ready::TurnPage(id)
            }
        });
        false
    }

    /// Tells whether the attempt has no work to do, and may read at once.
    #[inline(always)]
    fn start_work(&mut self, id: RequestId) -> bool {
        let request = &mut self.requests[id];
        request.stage = match request.work {
            Span::ZERO => Stage::Reading,
            work => {
                self.system.agenda.after(work, Timer::WorkEnds(id));
                Stage::Working
            }
        };
        request.stage == Stage::Reading
    }

    pub(super) fn work(&mut self, id: RequestId) {
        if self.requests.contains_key(id) && self.start_work(id) {
            self.read_keys(id);
        }
    }

    pub fn read_keys(&mut self, id: RequestId) {
        let Some(request) = self.requests.get_mut(id) else {
            return;
        };
        request.stage = Stage::Reading;
        match request.job {
            Job::Key(fetch) => {
                self.descend(fetch, self.fetches[fetch].route.path.below(Level::Edge))
            }
            Job::Page(_) => self.turn_page(id),
        }
    }

    /// Takes an attempt out of the backlog, or gives its worker to the next in line.
    #[inline(always)]
    pub(super) fn end_attempt(&mut self, id: RequestId) -> Request {
        let request = self.requests.remove(id).expect("an attempt ends once");
        let (now, system) = (self.system.now(), &mut self.system);
        match request.stage {
            Stage::Outside => return request,
            Stage::Queued => system
                .app
                .withdraw(request.instance, now, &mut system.observer),
            Stage::Working | Stage::Reading => {
                system
                    .app
                    .release(request.instance, now, &mut system.observer)
            }
        }
        if system.app.tracked() > 0 {
            self.admit_backlog(request.instance);
        }
        request
    }

    pub(super) fn admit_backlog(&mut self, instance: u32) {
        let (now, system) = (self.system.now(), &mut self.system);
        while let Some(id) = (system.app).admit(
            instance,
            |id| self.requests.contains_key(id),
            now,
            &mut system.observer,
        ) {
            self.requests[id].stage = Stage::Working;
            self.ready.push_back(Ready::Work(id));
        }
    }
}
