//! Joins shards into the sweep that one machine would have made, or says which are amiss.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{Share, Sweep, SweepShard};

/// Every problem with the shards, a line each.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct MergeError(String);

struct Found {
    path: PathBuf,
    shard: SweepShard,
}

/// Reads the shards in each of `folders`, or else in the folders just inside it.
pub(crate) fn merge(folders: &[PathBuf]) -> Result<Sweep, MergeError> {
    let mut found = Vec::new();
    for folder in folders {
        for path in shard_files(folder)? {
            let json = fs::read(&path).map_err(|cause| unreadable(&path, cause))?;
            let shard = SweepShard::from_json(&json)
                .map_err(|problem| MergeError(format!("{} {problem}", path.display())))?;
            found.push(Found { path, shard });
        }
    }
    let problems = problems(&found, folders);
    if !problems.is_empty() {
        return Err(MergeError(problems.join("\n")));
    }
    found.sort_by_key(|it| it.shard.share.number);
    Ok(join(found.into_iter().map(|it| it.shard).collect()))
}

fn shard_files(folder: &Path) -> Result<Vec<PathBuf>, MergeError> {
    let is_shard = |path: &PathBuf| {
        let name = path.file_name().and_then(|name| name.to_str());
        name.is_some_and(SweepShard::is_file_name)
    };
    let (mut shards, others): (Vec<_>, Vec<_>) = entries(folder)?.into_iter().partition(is_shard);
    if shards.is_empty() {
        for inner in others.iter().filter(|path| path.is_dir()) {
            shards.extend(entries(inner)?.into_iter().filter(is_shard));
        }
    }
    Ok(shards)
}

/// A folder that does not exist is empty: its shard is then reported as missing.
fn entries(folder: &Path) -> Result<Vec<PathBuf>, MergeError> {
    let paths = fs::read_dir(folder).and_then(|entries| {
        let paths = entries.map(|entry| Ok(entry?.path()));
        paths.collect::<io::Result<Vec<_>>>()
    });
    let mut paths = match paths {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Vec::new(),
        paths => paths.map_err(|cause| unreadable(folder, cause))?,
    };
    paths.sort();
    Ok(paths)
}

fn unreadable(path: &Path, cause: io::Error) -> MergeError {
    MergeError(format!("cannot read {}: {cause}", path.display()))
}

fn problems(found: &[Found], folders: &[PathBuf]) -> Vec<String> {
    let has_none = |folder: &&PathBuf| !found.iter().any(|it| it.path.starts_with(folder));
    let empty = folders.iter().filter(has_none).map(|folder| {
        let folder = folder.display();
        format!("no shard in {folder}: name the --out folder of a `stampede sweep --shard I/N`")
    });
    let mut problems: Vec<String> = empty.collect();
    // The sweep meant is the one that most shards are of; of equals, the first named.
    let kin = |one: &&Found| found.iter().filter(|it| it.is_kin_of(one)).count();
    if let Some(model) = found.iter().rev().max_by_key(kin) {
        let (ours, foreign): (Vec<_>, Vec<_>) = found.iter().partition(|it| it.is_kin_of(model));
        problems.extend(foreign.iter().map(|it| it.how_foreign_to(model)));
        problems.extend(repeated_and_missing(&ours, model.shard.share.count));
    }
    problems
}

impl Found {
    fn is_kin_of(&self, other: &Found) -> bool {
        self.shard.fingerprint == other.shard.fingerprint
            && self.shard.share.count == other.shard.share.count
            && self.shard.plan.lattice().size() == other.shard.plan.lattice().size()
    }

    fn how_foreign_to(&self, model: &Found) -> String {
        let (this, that) = (&self.shard, &model.shard);
        let difference = if this.fingerprint == that.fingerprint {
            format!(
                "it is one of {} shards, not of {}",
                this.share.count, that.share.count
            )
        } else if this.plan.command.flags() != that.plan.command.flags() {
            format!(
                "it is from `{}`, not `{}`",
                this.plan.command, that.plan.command
            )
        } else {
            "the scenario, its name, a data file or the version of stampede differs".to_owned()
        };
        format!(
            "shard {} in {} is foreign, from a different sweep than {}: {difference}",
            this.share,
            self.path.display(),
            model.path.display(),
        )
    }
}

fn repeated_and_missing(found: &[&Found], count: usize) -> Vec<String> {
    const NAMED_AT_MOST: usize = 20;
    let share = |number| Share { number, count };
    let mut places = BTreeMap::<usize, Vec<String>>::new();
    for Found { path, shard } in found {
        let paths = places.entry(shard.share.number).or_default();
        paths.push(path.display().to_string());
    }
    let repeated = places.iter().filter(|(_, paths)| paths.len() > 1);
    let repeated = repeated.map(|(&number, paths)| {
        format!(
            "shard {} is repeated: {}",
            share(number),
            paths.join(" and ")
        )
    });
    let missing = (1..=count).filter(|number| !places.contains_key(number));
    let missing = missing.map(|number| format!("shard {} is missing", share(number)));
    let unnamed = (count - places.len()).saturating_sub(NAMED_AT_MOST);
    let rest = (unnamed > 0).then(|| format!("and so are {unnamed} more"));
    repeated
        .chain(missing.take(NAMED_AT_MOST))
        .chain(rest)
        .collect()
}

/// Deals the points of all the shards, in order, back into one sequence.
fn join(shards: Vec<SweepShard>) -> Sweep {
    let plan = shards[0].plan.clone();
    let size = shards.iter().map(|shard| shard.outcomes.len()).sum();
    let numbered = shards.into_iter();
    let numbered = numbered.flat_map(|shard| shard.share.points(size).zip(shard.outcomes));
    let outcomes: BTreeMap<_, _> = numbered.collect();
    Sweep::new(plan, outcomes.into_values().collect())
}
