//! What the model does. It obeys markers in the user's latest message:
//!
//! - `[[run: COMMAND]]` calls the shell tool, and then answers with the last line that the tool printed.
//! - `[[resume: COMMAND]]` takes its place when the message is a briefing, which starts with `#`.
//! - `[[limited: SECONDS]]` is refused with a usage limit, which resets that long after it was first met.

/// One part of a conversation.
pub enum Item {
    User(String),
    Assistant(String),
    ToolOutput(String),
}

pub enum Reply {
    Say(String),
    Run(String),
}

pub fn reply(conversation: &[Item]) -> Reply {
    let answer = conversation.iter().rev().find_map(|item| match item {
        // Agents add notes of their own, in tags, as if the user had written them.
        Item::User(text) if !text.trim_start().starts_with('<') => Some(obey(text)),
        Item::ToolOutput(output) => {
            let output = output.split("<system-reminder>").next().unwrap_or_default();
            Some(Reply::Say(format!("The command printed: {}", output.trim_end().lines().last().unwrap_or_default())))
        }
        Item::User(_) | Item::Assistant(_) => None,
    });
    answer.unwrap_or(Reply::Say("Nothing was asked.".into()))
}

pub fn limited_for(conversation: &[Item]) -> Option<u64> {
    conversation
        .iter()
        .find_map(|item| if let Item::User(text) = item { marker(text, "limited")?.parse().ok() } else { None })
}

fn obey(text: &str) -> Reply {
    let resume = marker(text, "resume").filter(|_| text.starts_with('#'));
    resume.or(marker(text, "run")).map_or(Reply::Say("Noted.".into()), |command| Reply::Run(command.into()))
}

/// The last one counts, since a briefing quotes earlier work before the request.
fn marker<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = text.rsplit_once(&format!("[[{name}: "))?;
    Some(rest.split_once("]]")?.0)
}
