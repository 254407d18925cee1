//! The model endpoint. Each call that it serves is recorded as a line of JSON on standard output.

use std::{
    collections::BTreeSet,
    sync::{
        OnceLock,
        atomic::{AtomicU64, Ordering},
    },
    time::Instant,
};

use axum::{
    Json, Router,
    http::{
        HeaderMap, StatusCode,
        header::{CONTENT_TYPE, RETRY_AFTER},
    },
    response::{IntoResponse, Response},
    routing::post,
};
use serde_json::{Value, json};

use crate::{
    script::{self, Item, Reply},
    wire::{self, Answer, ChatCompletions, Gemini, Messages, Responses, Wire},
};

const KEY: &str = "dummy-model-key";
const KEY_HEADERS: [&str; 3] = ["authorization", "x-api-key", "x-goog-api-key"];
const RECORDED_ITEMS: usize = 32;
const RECORDED_CHARACTERS: usize = 1000;

static CALLS: AtomicU64 = AtomicU64::new(0);
static LIMITED_SINCE: OnceLock<Instant> = OnceLock::new();

pub fn routes() -> Router {
    Router::new()
        .route("/v1/responses", post(serve::<Responses>))
        .route("/v1/chat/completions", post(serve::<ChatCompletions>))
        .route("/v1/messages", post(serve::<Messages>))
        .route("/v1beta/models/{model_and_method}", post(serve::<Gemini>))
}

async fn serve<W: Wire>(headers: HeaderMap, Json(request): Json<Value>) -> Response {
    let is_key =
        |name: &&str| headers.get(*name).and_then(|value| value.to_str().ok()).is_some_and(|it| it.contains(KEY));
    if !KEY_HEADERS.iter().any(is_key) {
        return (StatusCode::UNAUTHORIZED, Json(json!({"error": {"message": "The key is not valid."}})))
            .into_response();
    }
    let shell = W::tools(&request).into_iter().find(|tool| wire::SHELL_TOOLS.contains(tool));
    // A request without a shell tool is the agent's own, such as for a title.
    let conversation = shell.map(|_| W::conversation(&request)).unwrap_or_default();
    let left = |seconds: u64| seconds.saturating_sub(LIMITED_SINCE.get_or_init(Instant::now).elapsed().as_secs());
    if let Some(wait) = script::limited_for(&conversation).map(left).filter(|wait| *wait > 0) {
        return (StatusCode::TOO_MANY_REQUESTS, [(RETRY_AFTER, wait)]).into_response();
    }
    let answer = match shell.map(|tool| (tool, script::reply(&conversation))) {
        Some((tool, Reply::Run(command))) => Answer::Call { tool, arguments: wire::arguments(tool, &command) },
        Some((_, Reply::Say(text))) => Answer::Text(text),
        None => Answer::Text("Scripted work".into()),
    };
    let usage = json!({"inputTokens": wire::INPUT_TOKENS, "outputTokens": wire::OUTPUT_TOKENS});
    println!("{}", json!({"usage": usage, "said": said(&conversation), "canaries": canaries(&request.to_string())}));
    let id = format!("call_{}", CALLS.fetch_add(1, Ordering::Relaxed));
    ([(CONTENT_TYPE, "text/event-stream")], W::stream(answer, &id, &request)).into_response()
}

/// The end of the conversation, as pairs of role and text.
fn said(conversation: &[Item]) -> Vec<(&str, &str)> {
    let recent = &conversation[conversation.len().saturating_sub(RECORDED_ITEMS)..];
    let spoken = recent.iter().filter_map(|item| match item {
        Item::User(text) => Some(("user", ending(text))),
        Item::Assistant(text) => Some(("assistant", ending(text))),
        Item::ToolOutput(_) => None,
    });
    spoken.collect()
}

/// A request comes after its briefing.
fn ending(text: &str) -> &str {
    text.char_indices().nth_back(RECORDED_CHARACTERS).map_or(text, |(start, _)| &text[start..])
}

/// The words that start with `canary`, wherever they are. Tests put them in instructions and tools.
fn canaries(request: &str) -> BTreeSet<&str> {
    let word = |(start, _): (usize, _)| request[start..].split(|letter: char| !letter.is_ascii_alphanumeric()).next();
    request.match_indices("canary").filter_map(word).collect()
}
