//! Poisson arrivals, which do not wait for answers.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use rand::RngExt;
use rand::rngs::StdRng;
use rand_distr::{Exp, Zipf};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use crate::plan::Traffic;

pub struct Arrival {
    /// When it was due, however late it is taken up.
    pub due: Instant,
    /// From 1.
    pub keys: Vec<usize>,
}

/// Sends each arrival when it is due. A thread keeps the time, because Tokio's timer ticks in
/// milliseconds and would send them in bursts.
pub fn arrivals(
    traffic: Traffic,
    fan_out: usize,
    start: Instant,
    duration: Duration,
    mut rng: StdRng,
) -> Result<UnboundedReceiver<Arrival>> {
    let gaps = Exp::new(traffic.rate)?;
    let popularity = Zipf::new(traffic.keys as f64, traffic.zipf)?;
    let (sender, receiver) = unbounded_channel();
    thread::spawn(move || {
        let mut seconds = rng.sample(gaps);
        while seconds < duration.as_secs_f64() {
            let due = start + Duration::from_secs_f64(seconds);
            let keys = (0..fan_out)
                .map(|_| rng.sample(popularity) as usize)
                .collect();
            thread::sleep(due.saturating_duration_since(Instant::now()));
            if sender.send(Arrival { due, keys }).is_err() {
                break;
            }
            seconds += rng.sample(gaps);
        }
    });
    Ok(receiver)
}
