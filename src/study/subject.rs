//! One variant of a file, from which a study makes scenarios by varying settings.

use super::remedy::setting;
use super::{Candidate, CommandLine};
use crate::scenario::{Override, ScenarioError, ScenarioFile};
use crate::time::Span;

#[derive(Clone)]
pub(crate) struct Subject<'a> {
    pub file: &'a ScenarioFile,
    pub variant: &'a str,
    /// The overrides that varied settings go on top of.
    pub before_vary: Vec<Override>,
    pub after_vary: Vec<Override>,
    /// The command that runs it with nothing varied.
    pub replay: CommandLine,
}

impl Subject<'_> {
    /// The same, simulated for `duration`.
    pub fn lasting(&self, duration: Span) -> Self {
        self.with(&setting("duration", duration))
    }

    /// The same with further settings and checks. A setting takes the place of those that it would shadow.
    pub(super) fn with(&self, overrides: &[Override]) -> Self {
        let mut subject = self.clone();
        for new in overrides {
            if new.adds_check() {
                subject.after_vary.push(new.clone());
            } else {
                subject.forget(new.path());
                subject.before_vary.push(new.clone());
            }
            subject.replay = subject.replay.flag(flag_of(new), [new]);
        }
        subject
    }

    /// The same with nothing at `path`, be it from the file or from a flag.
    pub(super) fn clearing(&self, path: &str) -> Self {
        let mut subject = self.clone();
        subject.forget(path);
        match self.file.states(self.variant, &subject.before_vary, path) {
            true => subject.with(&setting(path, "none")),
            false => subject,
        }
    }

    fn forget(&mut self, path: &str) {
        for list in [&mut self.before_vary, &mut self.after_vary] {
            for old in list.extract_if(.., |it| it.is_within(path)) {
                self.replay = self.replay.clone().without(flag_of(&old), &old);
            }
        }
    }

    /// The variant with these settings, labelled with its own name.
    pub fn candidate(&self, varied: &[Override]) -> Result<Candidate, ScenarioError> {
        let overrides = [&self.before_vary, varied, &self.after_vary].concat();
        // A command that gave one setting twice would be refused.
        let is_replaced = |set: &&Override| varied.iter().any(|it| it.path() == set.path());
        let replaced = self.before_vary.iter().filter(is_replaced);
        let replay = replaced.fold(self.replay.clone(), |line, set| line.without("--set", set));
        Ok(Candidate {
            label: self.variant.to_owned(),
            scenario: self.file.resolve(self.variant, &overrides)?,
            replay: replay.flag("--set", varied),
        })
    }
}

fn flag_of(setting: &Override) -> &'static str {
    if setting.adds_check() {
        "--check"
    } else {
        "--set"
    }
}
