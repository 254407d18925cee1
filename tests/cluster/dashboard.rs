//! The dashboard, in headless Chromium. It leaves its screenshots in cargo's `target/tmp`.

use std::{
    io::{Read, Write},
    net::TcpStream,
    path::Path,
};

use crate::support::{browser::Browser, plugin::Invocation, prelude::*};

const MARKUP: &str = "<img src=x onerror=document.title=1><script>document.title=2</script>";

/// Its continuation takes over where it hangs.
const MIGRATION: &str = "echo 'Reading the schema: 14 tables'; sleep 2
[ $BATON_WAKE = Continuation ] && echo 'Found 9 tables already migrated' || echo 'Migrated 9 of 14 tables'
sleep 600";

pub fn tests() -> Vec<Trial> {
    trials![the_page_draws_a_loss_and_its_buttons_work, only_the_key_from_the_own_page_is_obeyed]
}

fn serve(s: &Sandbox, role: &str) -> (Invocation, String) {
    let mut dashboard = s.person(role).start(&["dashboard"]);
    dashboard.prints("#key=");
    let url = dashboard.printed().0.trim().to_owned();
    (dashboard, url)
}

fn the_page_draws_a_loss_and_its_buttons_work(s: &Sandbox) {
    s.agent(json!({}));
    s.start("migrate-schema", MIGRATION);
    let (_dashboard, url) = serve(s, "baton-admin");
    let mut page = Browser::open(&url);
    page.shows("#transcript .output", "Migrated 9 of 14 tables");

    s.start_with(s.asking_agent(), "release-notes", "asks");
    s.delete::<Pod>(&s.get::<Run>("migrate-schema").status.unwrap().runner.unwrap());
    let continuation = s.continuation("migrate-schema");
    page.shows("#transcript .output", "Found 9 tables already migrated");
    page.shows("#tasks a:first-child:has(.Waiting)", "release-notes");
    page.shows(".lane:has(.bar.Lost)", "Request · Lost");
    page.shows(".lane:has(.runner.Gone)", "gone: ");
    page.shows(".lane:has(.handover)", &continuation);
    let backgrounds = ["dark", "light"].map(|scheme| {
        page.prefers(scheme);
        page.screenshot(&Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("dashboard-{scheme}.png")));
        page.evaluate("getComputedStyle(document.body).backgroundColor")
    });
    assert_ne!(backgrounds[0], backgrounds[1]);

    page.clicks("button", "Cancel");
    s.ends(&continuation, Cancelled);
    page.clicks("button", "Retry");
    let is_retry = |run: &Run| run.spec.previous_run.as_ref() == Some(&continuation);
    let retry = eventually("a Retry", || s.list().into_iter().find(is_retry));
    assert_eq!(retry.spec.responsible.user.as_deref(), Some("baton-admin"));
    s.cancel(retry.name());
    s.follow_up("migrate-schema", "markup", &format!("echo '{MARKUP}'; exit 1"));
    page.shows("#transcript .output", MARKUP);
    assert_eq!(
        page.evaluate("[document.title, document.images.length, document.scripts.length]"),
        json!(["Baton", 0, 1])
    );

    s.asked("release-notes", "touch first");
    page.clicks("#tasks a", "release-notes");
    page.shows(".question pre", "touch first");
    page.screenshot(&Path::new(env!("CARGO_TARGET_TMPDIR")).join("dashboard-question.png"));
    page.clicks("button", "Approve");
    page.shows(".question pre", "touch second");
    page.clicks("button", "Deny");
    assert_eq!(s.ends("release-notes", Succeeded).result, "first: once. second: no. ");
    page.shows("#summary", "10 tokens in, 2 out");
    assert_eq!(page.exceptions, Vec::<Value>::new());
    drop(page);
    s.wait_for_none::<Reader>();
}

fn only_the_key_from_the_own_page_is_obeyed(s: &Sandbox) {
    s.start_with("absent", "work", "true");
    let (_dashboard, url) = serve(s, "baton-user");
    let (address, key) = url.trim_start_matches("http://").split_once("/#key=").unwrap();
    let cancel = |namespace: &str, headers: &[&str]| {
        let (mut connection, mut answer) = (TcpStream::connect(address).unwrap(), String::new());
        let head = format!("POST /api/runs/{namespace}/work/cancel HTTP/1.1\r\nConnection: close");
        connection.write_all(format!("{head}\r\n{}\r\n\r\n", headers.join("\r\n")).as_bytes()).unwrap();
        connection.read_to_string(&mut answer).unwrap();
        answer.split(' ').nth(1).unwrap().to_owned()
    };
    let (host, key) = (&format!("Host: {address}"), &format!("Authorization: Bearer {key}"));

    assert_eq!(cancel(&s.namespace, &[host]), "401");
    assert_eq!(cancel(&s.namespace, &[host, "Authorization: Bearer 00"]), "401");
    assert_eq!(cancel(&s.namespace, &[host, key, "Origin: http://other.invalid"]), "403");
    assert_eq!(cancel(&s.namespace, &["Host: other.invalid", key]), "403");
    assert_eq!(cancel("default", &[host, key]), "403");
    assert!(!s.get::<Run>("work").spec.cancel);

    assert_eq!(cancel(&s.namespace, &[host, key]), "200");
    s.ends("work", Cancelled);
}
