//! The dashboard, in headless Chromium. Looking at the page adds up to 10 ms, or an eighth of a longer time.

use crate::{
    SLOW_ROUNDS,
    bell::{Bell, RING},
    process::Process,
    samples::{Samples, time},
    support::{browser::Browser, plugin::Person, prelude::*},
    table::compare,
};

/// On the Task `work`, whose Runner is warm, among whatever else the namespace has.
pub fn measure(s: &Sandbox, admin: &Person, bell: &mut Bell, among: &str) {
    let row = |name: &str, samples: &Samples| compare(&format!("Dashboard {name}, {among}"), samples, &[]);
    let mut page = Browser::open("about:blank");
    let mut dashboard = None;
    let drawn = Samples::take(3, |_| {
        page.visit("about:blank");
        time(|| {
            let started = dashboard.insert(admin.start(&["dashboard"]));
            started.prints("#key=");
            page.visit(started.printed().0.trim());
            page.shows("#tasks a", "work");
        })
    });
    row("started and drawn", &drawn);
    page.clicks("#tasks a", "work");

    let (mut changes, mut retries) = (Vec::new(), Vec::new());
    for run in (0..SLOW_ROUNDS).map(|round| format!("watched-{round}")) {
        s.follow_up("work", &run, &format!("{RING}; exit 1"));
        bell.wait();
        changes.push(time(|| page.shows("#run:has(.Failed) h2", &run)));
        retries.push(bell.time(|| page.clicks("button", "Retry")));
        page.shows("#run:has(.Failed) h2", "retry");
    }
    row("shows a turn's end", &changes.into_iter().collect());
    row("Retry until the prompt", &retries.into_iter().collect());
    Process(dashboard.unwrap().child.id()).print_memory(&format!("Dashboard, {among}"));
}
