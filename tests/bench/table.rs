//! The results, as a Markdown table that is printed a row at a time.

use parking_lot::Mutex;

use crate::samples::Samples;

/// The rows that have a target, for the chart.
pub static GOALS: Mutex<Vec<Goal>> = Mutex::new(Vec::new());

pub struct Baseline {
    name: &'static str,
    median: f64,
}

/// Times in milliseconds.
pub struct Goal {
    pub name: String,
    pub measured: f64,
    pub baseline: f64,
    pub allowed: f64,
}

#[derive(Clone, Copy)]
pub enum Target {
    TimesSooner(f64),
    TimesAsLong(f64),
}

pub fn print_header() {
    println!("| {:48} | {:>4} | {:>8} | {:>8} | p50 against the baseline's |", "Measure", "n", "p50 ms", "p99 ms");
    println!("|{:-<50}|{:->6}|{:->10}|{:->10}|---|", "", ":", ":", ":");
}

/// A row that is no time.
pub fn note(name: &str, text: &str) {
    println!("| {name:48} | | | | {text} |");
}

pub fn baseline(name: &'static str, samples: Samples) -> Baseline {
    compare(name, &samples, &[]);
    Baseline { name, median: samples.percentile(50) }
}

pub fn compare(name: &str, samples: &Samples, baselines: &[&Baseline]) {
    let ratios: Vec<_> = baselines.iter().map(|baseline| baseline.ratio(samples.percentile(50))).collect();
    print(name, samples, &ratios.join("; "));
}

/// A miss is reported and fails nothing: times depend on the machine.
pub fn aim(name: &str, samples: &Samples, percent: usize, baseline: &Baseline, target: Target) {
    let (times, allowed) = match target {
        Target::TimesSooner(times) => (times, baseline.median / times),
        Target::TimesAsLong(times) => (times, baseline.median * times),
    };
    let measured = samples.percentile(percent);
    let verdict = if measured <= allowed { "met" } else { "MISSED" };
    print(name, samples, &format!("p{percent} is {}; the target of {times}x is {verdict}", baseline.ratio(measured)));
    GOALS.lock().push(Goal { name: name.into(), measured, baseline: baseline.median, allowed });
}

fn print(name: &str, samples: &Samples, ratios: &str) {
    let (count, median, tail) = (samples.count(), samples.percentile(50), samples.percentile(99));
    println!("| {name:48} | {count:4} | {median:8.2} | {tail:8.2} | {ratios} |");
}

impl Baseline {
    fn ratio(&self, measured: f64) -> String {
        match self.median / measured {
            sooner if sooner >= 1.0 => format!("{sooner:.1}x sooner than \"{}\"", self.name),
            sooner => format!("{:.1}x as long as \"{}\"", 1.0 / sooner, self.name),
        }
    }
}
