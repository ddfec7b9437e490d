//! One variant of a file, from which a study makes scenarios by varying settings.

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
        let longer = Vec::from_iter(Override::proposed("duration", duration));
        let mut subject = self.clone();
        for old in subject
            .before_vary
            .extract_if(.., |it| it.path() == "duration")
        {
            subject.replay = subject.replay.without("--set", &old);
        }
        subject.replay = subject.replay.flag("--set", &longer);
        subject.before_vary.extend(longer);
        subject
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
