//! A connection to PostgreSQL, and queries that take a chosen time when they run alone.

use std::time::{Duration, Instant};

use anyhow::Result;
use tokio_postgres::{Client, NoTls, Statement};

/// Loops until it has had `seconds` on a core. A jump of the clock means that the core was
/// another's, and does not count.
const SPIN: &str = "
    CREATE FUNCTION pg_temp.spin(seconds float8) RETURNS void LANGUAGE plpgsql AS $$
    DECLARE
        remaining interval := make_interval(secs => seconds);
        earlier timestamptz;
        later timestamptz := clock_timestamp();
    BEGIN
        WHILE remaining > '0' LOOP
            earlier := later;
            later := clock_timestamp();
            IF later - earlier < '50 microseconds' THEN
                remaining := remaining - (later - earlier);
            END IF;
        END LOOP;
    END $$";

/// What a query spends its time on.
#[derive(Clone, Copy)]
pub enum Work {
    /// Stands for a database with capacity to spare: queries do not slow each other.
    Sleep,
    /// A fixed amount of CPU time, however fast the core is at the moment.
    Spin,
    /// A fixed amount of computing, which is a fixed time only on cores of steady speed.
    Count { rows_per_second: f64 },
}

pub struct Connection {
    client: Client,
    sleep: Statement,
    spin: Statement,
    count: Statement,
}

impl Connection {
    pub async fn open(url: &str) -> Result<Self> {
        let (client, socket) = tokio_postgres::connect(url, NoTls).await?;
        tokio::task::spawn_local(socket);
        client.batch_execute(SPIN).await?;
        // In the select list the series is streamed; in FROM it would be stored, and spill to disk.
        let count = "SELECT count(*) FROM (SELECT generate_series(1, $1::int8)) AS series";
        let connection = Self {
            sleep: client.prepare("SELECT pg_sleep($1)").await?,
            spin: client.prepare("SELECT pg_temp.spin($1)").await?,
            count: client.prepare(count).await?,
            client,
        };
        // A backend's first query fills its catalog caches, as a pool in service did long ago.
        connection.query(Work::Sleep, Duration::ZERO).await?;
        connection
            .query(Work::Spin, Duration::from_micros(10))
            .await?;
        connection.count(1).await?;
        Ok(connection)
    }

    pub async fn query(&self, work: Work, time: Duration) -> Result<()> {
        let seconds = time.as_secs_f64();
        match work {
            Work::Sleep => drop(self.client.execute(&self.sleep, &[&seconds]).await?),
            Work::Spin => drop(self.client.execute(&self.spin, &[&seconds]).await?),
            Work::Count { rows_per_second } => {
                self.count((rows_per_second * seconds) as i64).await?;
            }
        }
        Ok(())
    }

    /// Finds how fast the idle server counts, from the median of some lone queries.
    pub async fn calibrate(&self) -> Result<Work> {
        const ROWS: i64 = 500_000;
        let mut times = [Duration::ZERO; 15];
        for time in &mut times {
            let started = Instant::now();
            self.count(ROWS).await?;
            *time = started.elapsed();
        }
        times.sort();
        let rows_per_second = ROWS as f64 / times[times.len() / 2].as_secs_f64();
        Ok(Work::Count { rows_per_second })
    }

    async fn count(&self, rows: i64) -> Result<u64> {
        Ok(self.client.execute(&self.count, &[&rows]).await?)
    }
}
