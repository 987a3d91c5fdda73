//! Measures time and memory: of a command, of processes that stay, and of this process.

use std::process::Command;
use std::time::{Duration, Instant};

use itertools::Itertools;
use rustix::time::{ClockId, clock_gettime};

use crate::support::through;

/// The unit of the times in `/proc`, on every architecture.
const TICK_MS: f64 = 10.0;

/// Wall and CPU time in milliseconds, and peak resident memory in MB. Zero is "not measured", or too small to be.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub wall: f64,
    pub cpu: f64,
    pub memory: f64,
}

impl Cost {
    pub fn figures(self) -> [f64; 3] {
        [self.wall, self.cpu, self.memory]
    }

    pub fn worst(self, other: Self) -> Self {
        Self { wall: self.wall.max(other.wall), cpu: self.cpu.max(other.cpu), memory: self.memory.max(other.memory) }
    }
}

pub fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

pub fn median(costs: impl IntoIterator<Item = Cost>) -> Cost {
    let costs = Vec::from_iter(costs);
    let [wall, cpu, memory] = [0, 1, 2].map(|figure| {
        costs.iter().map(|cost| cost.figures()[figure]).sorted_by(f64::total_cmp).nth(costs.len() / 2).unwrap()
    });
    Cost { wall, cpu, memory }
}

/// Runs it to a successful end, and gives its stdout too. GNU time starts it, since a child of this
/// process would inherit this process's peak of memory.
pub fn command(command: &Command) -> (Cost, Vec<u8>) {
    let mut time = Command::new("time");
    time.args(["--format", "\n%U %S %M"]);
    let start = Instant::now();
    let output = through(time, command).output().expect("the package time is needed");
    let wall = milliseconds(start.elapsed());
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}\n{stderr}");
    let figures = stderr.lines().last().unwrap().split(' ').map(|figure| figure.parse::<f64>().unwrap());
    let (user, system, kibibytes) = figures.collect_tuple().unwrap();
    (Cost { wall, cpu: (user + system) * 1e3, memory: megabytes(kibibytes) }, output.stdout)
}

/// Adds what these running processes spend meanwhile to the cost of `work`.
pub fn including(processes: &[u32], work: impl FnOnce() -> Cost) -> Cost {
    let total =
        || processes.iter().map(|&id| so_far(id)).fold((0.0, 0.0), |sum, it| (sum.0 + it.cpu, sum.1 + it.memory));
    for id in processes {
        // This restarts the peak from the present.
        std::fs::write(format!("/proc/{id}/clear_refs"), "5").unwrap();
    }
    let (before, _) = total();
    let own = work();
    let (after, memory) = total();
    Cost { wall: own.wall, cpu: own.cpu + after - before, memory: own.memory + memory }
}

/// The CPU time and the peak memory of a running process.
pub fn so_far(process: u32) -> Cost {
    let [stat, status] =
        ["stat", "status"].map(|file| std::fs::read_to_string(format!("/proc/{process}/{file}")).unwrap());
    let user_and_system = stat.rsplit_once(") ").unwrap().1.split(' ').skip(11).take(2);
    let ticks: f64 = user_and_system.map(|ticks| ticks.parse::<f64>().unwrap()).sum();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok());
    Cost { wall: 0.0, cpu: ticks * TICK_MS, memory: megabytes(peak.unwrap()) }
}

pub fn waiting(work: impl FnOnce()) -> Cost {
    let start = Instant::now();
    work();
    Cost { wall: milliseconds(start.elapsed()), ..Cost::default() }
}

/// Work done here, by the clock of the thread or of the process.
pub fn here(clock: ClockId, work: impl FnOnce()) -> Cost {
    let now = || milliseconds(clock_gettime(clock).try_into().unwrap());
    let before = now();
    let cost = waiting(work);
    Cost { cpu: now() - before, ..cost }
}

fn megabytes(kibibytes: f64) -> f64 {
    kibibytes * 1024.0 / 1e6
}
