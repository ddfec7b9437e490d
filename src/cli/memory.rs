//! How much memory the process may take, and so how many jobs it can run.

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use super::Error;
use crate::sim::Cost;
use crate::study::Workload;
use crate::text::megabytes;

/// Tables grow by doubling, and the allocator reserves an arena for each thread. Neither takes
/// memory, but both count against a limit on addresses.
const ADDRESSES_PER_BYTE: f64 = 1.3;
const ARENA_BYTES: f64 = 64e6;
/// An estimate may be this far too low, which a further job must leave room for.
const MARGIN: f64 = 1.5;

/// One bound on the memory of the process.
pub(super) struct Limit {
    bytes: f64,
    /// To follow "the 4 GB".
    source: &'static str,
    counts_addresses: bool,
}

/// Those that the system tells of.
pub(super) fn limits() -> Vec<Limit> {
    let mut system = System::new().ok();
    system.iter_mut().for_each(System::refresh_memory);
    let limits = [
        (system.as_ref().and_then(free_memory), "that is free", false),
        (
            system.as_mut().and_then(left_in_cgroup),
            "that the cgroup has left",
            false,
        ),
        (address_limit(), "that `ulimit -v` allows", true),
    ];
    let known = limits
        .into_iter()
        .filter_map(|(bytes, source, counts_addresses)| {
            Some(Limit {
                bytes: bytes? as f64,
                source,
                counts_addresses,
            })
        });
    known.collect()
}

fn free_memory(system: &System) -> Option<u64> {
    (system.available_memory() > 0).then(|| system.available_memory() + system.free_swap())
}

fn left_in_cgroup(system: &mut System) -> Option<u64> {
    let (pid, nothing) = (
        sysinfo::get_current_pid().ok()?,
        ProcessRefreshKind::nothing(),
    );
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, nothing);
    let cgroup = system.process(pid)?.cgroup_limits()?;
    // Its `free_memory` counts cached files as taken.
    let left = cgroup.total_memory.saturating_sub(cgroup.rss) + cgroup.free_swap;
    (cgroup.total_memory < system.total_memory()).then_some(left)
}

#[cfg(unix)]
fn address_limit() -> Option<u64> {
    rlimit::Resource::AS.get_soft().ok()
}

#[cfg(not(unix))]
fn address_limit() -> Option<u64> {
    None
}

impl Limit {
    fn taken_by(&self, bytes: f64) -> f64 {
        bytes
            * if self.counts_addresses {
                ADDRESSES_PER_BYTE
            } else {
                1.0
            }
    }

    fn jobs(&self, job_bytes: f64) -> usize {
        let each =
            self.taken_by(job_bytes * MARGIN) + ARENA_BYTES * f64::from(self.counts_addresses);
        ((self.bytes - Cost::PROCESS_BYTES) / each) as usize
    }
}

/// As many of the `wanted` jobs as fit. Only a run's tables can rule out even one, since its backlog
/// may never come about.
pub(super) fn jobs_within(
    limits: &[Limit],
    workload: &Workload,
    wanted: usize,
) -> Result<usize, Error> {
    if let Some((scenario, cost)) = &workload.largest {
        let needed = |limit: &Limit| limit.taken_by(Cost::PROCESS_BYTES + cost.tables);
        if let Some(limit) = limits.iter().find(|it| needed(it) > it.bytes) {
            let problem = format!(
                "leads to a run of about {}, above the {} {}",
                megabytes(needed(limit)),
                megabytes(limit.bytes),
                limit.source
            );
            return Err(scenario.too_large(cost.largest, &problem).into());
        }
    }
    let fitting = limits.iter().map(|it| it.jobs(workload.job_bytes));
    Ok(fitting.fold(wanted, usize::min).max(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn there_are_as_many_jobs_as_fit_with_a_margin_and_at_least_one() {
        let mut workload = Workload::default();
        workload.job_bytes = 1e9;
        let jobs = [1.2e9, 3.1e9, 1e12].map(|bytes| {
            let limit = Limit {
                bytes,
                source: "",
                counts_addresses: false,
            };
            jobs_within(&[limit], &workload, 8).unwrap()
        });
        assert_eq!(jobs, [1, 2, 8]);
    }
}
