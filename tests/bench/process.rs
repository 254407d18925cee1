//! The cluster's processes. They run on this machine, so `/proc` shows them.

use std::{fs, path::PathBuf, time::Duration};

use crate::{
    support::{faults::container_of, prelude::*},
    table::note,
};

const TICK: Duration = Duration::from_millis(10);

pub struct Process(pub u32);

impl Process {
    pub fn all() -> impl Iterator<Item = Self> {
        fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()).map(Self)
    }

    /// PID 1 of the Pod's container.
    pub fn of(pod: &Pod) -> Self {
        let container = container_of(pod).unwrap();
        let is_first = |line: &str| line.starts_with("NSpid:") && line.ends_with("\t1");
        let is_it = |it: &Self| it.read("cgroup").contains(container) && it.read("status").lines().any(is_first);
        Self::all().find(is_it).expect("the container has no process")
    }

    /// Empty once the process has ended.
    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(PathBuf::from_iter(["/proc", &self.0.to_string(), file])).unwrap_or_default()
    }

    /// A line of its `status`.
    pub fn mebibytes(&self, field: &str) -> Option<f64> {
        let status = self.read("status");
        let kib = status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().nth(1))?;
        Some(kib.parse::<f64>().unwrap() / 1024.0)
    }

    /// Its resident set, the part of that which isn't its binary, and its peak.
    pub fn print_memory(&self, name: &str) {
        let [resident, own, peak] = ["VmRSS", "RssAnon", "VmHWM"].map(|field| self.mebibytes(field).unwrap());
        note(name, &format!("{resident:.1} MiB resident, {own:.1} of it anonymous; peak {peak:.1}"));
    }

    /// When it began, on the boot-time clock.
    pub fn started(&self) -> Duration {
        self.stat(22).unwrap()
    }

    /// With that of its children that have ended.
    pub fn cpu_time(&self) -> Duration {
        (14..=17).filter_map(|field| self.stat(field)).sum()
    }

    /// Fields are numbered as in proc_pid_stat(5).
    fn stat(&self, field: usize) -> Option<Duration> {
        Some(TICK * self.read("stat").rsplit_once(") ")?.1.split(' ').nth(field - 3)?.parse().unwrap())
    }
}
