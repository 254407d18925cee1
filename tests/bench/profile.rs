//! Where a stretch of work went: each program's CPU time, and the API server's own count of requests.

use std::collections::BTreeMap;

use crate::{process::Process, support::cluster, table::note};

const WRITES: [&str; 5] = ["POST", "PUT", "PATCH", "APPLY", "DELETE"];
/// Beside Baton's own kinds.
const RESOURCES: [&str; 3] = ["pods", "persistentvolumeclaims", "events"];

type Counts = BTreeMap<String, f64>;

pub struct Profile {
    cpu: Counts,
    requests: Counts,
}

impl Profile {
    pub fn begin() -> Self {
        Self { requests: requests(), cpu: cpu_millis() }
    }

    /// Prints what was used for each of `count` units, such as turns or seconds.
    pub fn print(self, unit: &str, count: f64) {
        let each = |now: Counts, before: &Counts| -> Vec<(String, f64)> {
            let used = now.into_iter().map(|(name, now)| ((now - before.get(&name).unwrap_or(&0.0)) / count, name));
            let mut used: Vec<_> = used.map(|(used, name)| (name, used)).filter(|(_, used)| *used > 0.0).collect();
            used.sort_by(|a, b| b.1.total_cmp(&a.1));
            used
        };
        let list = |used: &[(String, f64)]| {
            let largest = used.iter().take(10).map(|(name, used)| format!("{name} {used:.2}"));
            format!(
                "{:.2}: {}",
                used.iter().map(|(_, used)| used).sum::<f64>().abs(),
                Vec::from_iter(largest).join(", ")
            )
        };
        note(&format!("CPU ms {unit}"), &list(&each(cpu_millis(), &self.cpu)));
        let is_write = |(name, _): &(String, f64)| WRITES.iter().any(|verb| name.starts_with(verb));
        let (writes, reads): (Vec<_>, Vec<_>) = each(requests(), &self.requests).into_iter().partition(is_write);
        note(&format!("API writes {unit}"), &list(&writes));
        note(&format!("API reads {unit}"), &list(&reads));
    }
}

/// By the program's name. A child that has ended counts for its parent, as the agent's `sh` does for its Runner.
fn cpu_millis() -> Counts {
    let mut programs = Counts::new();
    for process in Process::all() {
        let name = process.read("comm");
        *programs.entry(name.trim().into()).or_default() += process.cpu_time().as_secs_f64() * 1000.0;
    }
    programs
}

/// By verb and resource, conflicts included.
fn requests() -> Counts {
    let mut requests = Counts::new();
    for line in cluster::run("kubectl", &["get", "--raw", "/metrics"]).unwrap().lines() {
        let Some((labels, count)) = line.strip_prefix("apiserver_request_total{").and_then(|it| it.split_once("} "))
        else {
            continue;
        };
        let labels: BTreeMap<_, _> = labels.split(',').filter_map(|label| label.split_once('=')).collect();
        let [verb, group, resource, part] =
            ["verb", "group", "resource", "subresource"].map(|it| labels[it].trim_matches('"'));
        if verb != "WATCH" && (group == "baton.dev" || RESOURCES.contains(&resource)) {
            let name = format!("{verb} {resource}/{part}");
            *requests.entry(name.trim_end_matches('/').into()).or_default() += count.parse::<f64>().unwrap();
        }
    }
    requests
}
