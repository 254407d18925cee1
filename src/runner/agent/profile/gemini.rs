//! Gemini CLI.

use serde_json::json;

use super::{Recipe, Situation, variables};
use crate::runner::git;

pub fn recipe(&Situation { model, asks, .. }: &Situation) -> Recipe {
    let settings = json!({
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": false},
        // By default it deletes conversations after 30 days.
        "general": {"maxAttempts": 2, "enableAutoUpdate": false, "sessionRetention": {"enabled": false}},
    });
    Recipe {
        command: vec!["gemini".into(), "--acp".into()],
        env: variables([
            ("GEMINI_MODEL", model),
            // It would wait one minute, and the gateway holds a call for up to four.
            ("GEMINI_API_HEADERS_TIMEOUT_MS", Some("300000")),
            // Otherwise it starts a second copy of itself.
            ("GEMINI_CLI_NO_RELAUNCH", Some("true")),
            // In a folder that it doesn't trust, it refuses the mode `yolo` and MCP servers.
            ("GEMINI_CLI_TRUST_WORKSPACE", Some("true")),
            // Its shell tool clears git's credential helpers. Git reads this later, and so gets Baton's back.
            ("GIT_CONFIG_PARAMETERS", Some(&format!("'include.path=~/{}'", git::SETTINGS_FILE))),
        ]),
        files: vec![(".gemini/settings.json", settings.to_string())],
        instructions: Some(".gemini/GEMINI.md"),
        mode: Some(if asks { "default" } else { "yolo" }.into()),
        titles_are_commands: true,
    }
}
