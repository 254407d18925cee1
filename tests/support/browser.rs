//! Headless Chromium, driven through its DevTools pipe. It can reach nothing but 127.0.0.1.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    path::Path,
    process::{Child, Command, Stdio},
    sync::mpsc::{self, Receiver},
    thread,
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::wait::until;

const FLAGS: [&str; 8] = [
    "--headless",
    "--no-sandbox",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--remote-debugging-pipe",
];

pub struct Browser {
    process: Child,
    messages: Receiver<Value>,
    session: Option<Value>,
    calls: u64,
    /// Uncaught exceptions of the page.
    pub exceptions: Vec<Value>,
    _profile: TempDir,
}

impl Browser {
    pub fn open(url: &str) -> Self {
        assert!(Path::new("/usr/bin/chromium").exists(), "missing Chromium: run `deploy/local/tools browser`");
        let profile = tempfile::tempdir().unwrap();
        // The pipe is descriptors 3 and 4.
        let mut process = Command::new("sh")
            .args(["-c", r#"exec /usr/bin/chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#, "sh"])
            .args(FLAGS)
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let ((sender, messages), pipe) = (mpsc::channel(), BufReader::new(process.stdout.take().unwrap()));
        thread::spawn(move || {
            pipe.split(0).map_while(Result::ok).try_for_each(|it| sender.send(serde_json::from_slice(&it).unwrap()))
        });
        let mut browser = Self { process, messages, session: None, calls: 0, exceptions: vec![], _profile: profile };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].take();
        let mut attached = browser.call("Target.attachToTarget", json!({"targetId": target, "flatten": true}));
        browser.session = Some(attached["sessionId"].take());
        browser.call("Runtime.enable", json!({}));
        let screen = json!({"width": 1280, "height": 700, "deviceScaleFactor": 1, "mobile": false});
        browser.call("Emulation.setDeviceMetricsOverride", screen);
        browser.visit(url);
        browser
    }

    pub fn visit(&mut self, url: &str) {
        self.call("Page.navigate", json!({"url": url}));
    }

    /// The result is null after an error, as while a page is loading.
    fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut call = json!({"id": self.calls, "method": method, "params": params});
        self.session.iter().for_each(|session| call["sessionId"] = session.clone());
        self.process.stdin.as_mut().unwrap().write_all(format!("{call}\0").as_bytes()).unwrap();
        loop {
            let mut message = self.messages.recv_timeout(Duration::from_secs(120)).expect("Chromium did not answer");
            if message["method"] == "Runtime.exceptionThrown" {
                self.exceptions.push(message);
            } else if message["id"] == self.calls {
                return message["result"].take();
            }
        }
    }

    pub fn evaluate(&mut self, script: &str) -> Value {
        self.call("Runtime.evaluate", json!({"expression": script, "returnByValue": true}))["result"]["value"].take()
    }

    /// Waits for an element that matches `selector` and holds `text`.
    #[track_caller]
    pub fn shows(&mut self, selector: &str, text: &str) {
        self.with(selector, text, "");
    }

    #[track_caller]
    pub fn clicks(&mut self, selector: &str, text: &str) {
        self.with(selector, text, "found?.click();");
    }

    #[track_caller]
    fn with(&mut self, selector: &str, text: &str, action: &str) {
        let (all, text) = (format!("[...document.querySelectorAll({})]", json!(selector)), json!(text));
        let script =
            format!("{{ const found = {all}.find((it) => it.textContent.includes({text})); {action} !!found }}");
        until(&format!("the page to show {text} in {selector}"), || self.evaluate(&script) == true);
    }

    pub fn prefers(&mut self, scheme: &str) {
        self.call(
            "Emulation.setEmulatedMedia",
            json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}),
        );
    }

    pub fn screenshot(&mut self, file: &Path) {
        let picture = self.call("Page.captureScreenshot", json!({}));
        fs::write(file, BASE64_STANDARD.decode(picture["data"].as_str().unwrap()).unwrap()).unwrap();
    }
}

impl Drop for Browser {
    /// Chromium ends, with all its processes, when the pipe closes.
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        self.process.wait().unwrap();
    }
}
