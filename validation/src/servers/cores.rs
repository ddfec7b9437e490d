//! Gives PostgreSQL as many cores as `db.cores` says, and keeps everything else off them.

use anyhow::{Result, ensure};
use rustix::thread::{CpuSet, sched_getaffinity};

pub struct Cores {
    pub database: CpuSet,
    pub others: CpuSet,
}

impl Cores {
    pub fn divide(for_database: Option<usize>) -> Result<Self> {
        let all = sched_getaffinity(None)?;
        let (mut database, mut others) = (all, all);
        if let Some(wanted) = for_database {
            let available = all.count() as usize;
            ensure!(
                wanted < available,
                "db.cores is {wanted} and the player needs a core too, but there are {available}"
            );
            let cores = (0..CpuSet::MAX_CPU).filter(|&core| all.is_set(core));
            for (index, core) in cores.rev().enumerate() {
                if index < wanted {
                    others.unset(core);
                } else {
                    database.unset(core);
                }
            }
        }
        Ok(Self { database, others })
    }
}
