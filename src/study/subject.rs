//! One variant of a file, from which a study makes scenarios by varying settings.

use super::{Candidate, CommandLine};
use crate::scenario::{Override, ScenarioError, ScenarioFile};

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
