//! What the page asks for. It is answered from mirrors, so an open page costs the API server four watches.

use std::{convert::Infallible, sync::Arc, time::Duration};

use axum::{
    Json, Router,
    body::Body,
    extract::{Path, State},
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use futures::StreamExt;
use serde_json::{Value, json};
use tokio::{sync::watch, time::timeout};

use crate::{
    api::{Approval, Marked, Run, Runner, Task},
    cli::{
        Cluster, Error, Result,
        mirror::Mirror,
        overview::{self, RunBrief, RunnerBrief, TaskBrief, Work},
        reading::Piece,
        target,
        terminal::exact,
        transcript,
        verbs::{answer, cancel, retry},
    },
    protocol::{Decision, Identity, Step, Uid},
};

const MAX_TASKS: usize = 500;
const MAX_RUNS: usize = 50;
/// A browser has six connections for all its tabs, so none is held for long.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

struct Board {
    cluster: Cluster,
    tasks: Mirror<TaskBrief>,
    runs: Mirror<RunBrief>,
    runners: Mirror<RunnerBrief>,
    approvals: Mirror<Approval>,
    /// Counts the mirrors' changes.
    revision: watch::Receiver<u64>,
}

type Shared = State<Arc<Board>>;

pub async fn routes(cluster: &Cluster) -> Result<Router> {
    let (tasks, runs, runners, approvals) = tokio::try_join!(
        Mirror::open::<Task>(cluster, ""),
        Mirror::open::<Run>(cluster, ""),
        Mirror::open::<Runner>(cluster, ""),
        Mirror::open::<Approval>(cluster, answer::PENDING),
    )?;
    let (count, revision) = watch::channel(0);
    let mut mirrors = (tasks.clone(), runs.clone(), runners.clone(), approvals.clone());
    tokio::spawn(async move {
        loop {
            tokio::select! {
                () = mirrors.0.changed() => {}
                () = mirrors.1.changed() => {}
                () = mirrors.2.changed() => {}
                () = mirrors.3.changed() => {}
            }
            count.send_modify(|count| *count += 1);
        }
    });
    let routes = Router::new()
        .route("/changes/{seen}", get(changes))
        .route("/tasks", get(list))
        .route("/tasks/{namespace}/{name}", get(task))
        .route("/runs/{namespace}/{name}/transcript", get(stream))
        .route("/runs/{namespace}/{name}/{action}", post(act))
        .route("/approvals/{namespace}/{name}/{uid}/{decision}", post(decide));
    Ok(routes.with_state(Arc::new(Board { cluster: cluster.clone(), tasks, runs, runners, approvals, revision })))
}

impl Board {
    fn look<T>(&self, look: impl FnOnce(Vec<Work>) -> T) -> T {
        let (tasks, runs, runners) = (self.tasks.all(), self.runs.all(), self.runners.all());
        look(overview::arrange(
            tasks.iter().map(Arc::as_ref),
            runs.iter().map(Arc::as_ref),
            runners.iter().map(Arc::as_ref),
        ))
    }

    /// The page reaches no further than the command line chose.
    fn reach(&self, namespace: &str, name: &str) -> Result<Cluster> {
        target::name(namespace).and(target::name(name)).map_err(Error::NotFound)?;
        if !self.cluster.namespace.is_empty() && self.cluster.namespace != namespace {
            return Err(Error::Forbidden(format!("This dashboard shows only {}.", self.cluster.namespace)));
        }
        Ok(self.cluster.within(namespace))
    }
}

/// The revision, as soon as it is another than the page has seen.
async fn changes(State(board): Shared, Path(seen): Path<u64>) -> Json<u64> {
    let mut revision = board.revision.clone();
    drop(timeout(LONGEST_WAIT, revision.wait_for(|revision| *revision != seen)).await);
    Json(*revision.borrow())
}

async fn list(State(board): Shared) -> Json<Value> {
    let trouble = board.runs.trouble().or(board.tasks.trouble()).map(|trouble| trouble.to_string());
    board.look(|works| {
        let count = works.len();
        let bare = |work| Work { runs: Vec::new(), runners: Vec::new(), ..work };
        let tasks: Vec<_> = works.into_iter().take(MAX_TASKS).map(bare).collect();
        Json(json!({"namespace": board.cluster.namespace, "trouble": trouble, "count": count, "tasks": tasks}))
    })
}

async fn task(State(board): Shared, Path((namespace, name)): Path<(String, String)>) -> Result<Json<Value>> {
    let approvals = board.approvals.all();
    let open = approvals.iter().filter(|it| it.ns() == namespace && it.spec.task == name && answer::is_open(it));
    let questions = open.map(|approval| {
        let (Step { tool, title, command, details }, Identity { name, uid }) =
            (&approval.spec.step, approval.identity());
        let [tool, title, command, details] = [tool, title, command, details].map(|text| exact(text));
        json!({"name": name, "uid": uid, "tool": tool, "title": title, "command": command, "details": details})
    });
    board.look(|works| {
        let work = works.into_iter().find(|work| work.namespace == namespace && work.name == name);
        let mut work = work.ok_or_else(|| Error::NotFound(format!("There is no Task {name}.")))?;
        let earlier = work.runs.drain(..work.runs.len().saturating_sub(MAX_RUNS)).count();
        Ok(Json(json!({"task": work, "earlierRuns": earlier, "questions": questions.collect::<Vec<_>>()})))
    })
}

/// JSON Lines, until the turn has ended or the page hangs up.
async fn stream(State(board): Shared, Path((namespace, name)): Path<(String, String)>) -> Result<Body> {
    let cluster = board.reach(&namespace, &name)?;
    let (run, live) = tokio::try_join!(cluster.get::<Run>(&name), Mirror::of_one(&cluster, &name))?;
    let lines = transcript::read(&cluster, &run, Some(live)).map(|piece| {
        let line = match piece {
            Ok(Piece::Read(line)) => json!(line.entry),
            Ok(Piece::Waiting(cause)) => json!({"type": "waiting", "text": cause.message}),
            Err(error) => json!({"type": "error", "text": error.to_string()}),
        };
        Ok::<_, Infallible>(format!("{line}\n"))
    });
    Ok(Body::from_stream(lines))
}

async fn act(State(board): Shared, Path((namespace, name, action)): Path<(String, String, String)>) -> Result {
    let cluster = board.reach(&namespace, &name)?;
    match &*action {
        "retry" => retry::retry(&cluster, &name, None).await.map(drop),
        "cancel" => cancel::cancel(&cluster, &name).await.map(drop),
        _ => Err(Error::NotFound("A Run can be retried or cancelled.".into())),
    }
}

async fn decide(
    State(board): Shared,
    Path((namespace, name, uid, decision)): Path<(String, String, String, Decision)>,
) -> Result {
    let cluster = board.reach(&namespace, &name)?;
    answer::decide(&cluster, &Identity { name, uid: Uid(uid) }, decision).await.map(drop)
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let code = match self {
            Self::NotFound(_) => StatusCode::NOT_FOUND,
            Self::Forbidden(_) => StatusCode::FORBIDDEN,
            Self::ClosedPipe | Self::Other(_) => StatusCode::CONFLICT,
        };
        (code, self.to_string()).into_response()
    }
}
