//! Makes the reads and writes that [`handshake`] asks of its caller.

use k8s_openapi::api::{
    authentication::v1::{TokenReview, TokenReviewSpec},
    core::v1::Secret,
};
use kube::{Api, api::PostParams};
use tokio::sync::Semaphore;

use crate::{
    api::Runner,
    operator::{
        TOKEN_AUDIENCE,
        io::{api, replica::Replica},
        loops::runner::handshake::{self, Answer, Bearer},
        world::{Key, Object, Stored},
    },
    protocol::{Hello, Identity, ModelKey, ToRunner, Uid},
};

/// The Runner loop and the other replicas write the same status.
const ATTEMPTS: usize = 5;

/// Each request under way takes a connection. Unbounded, a slow API server would get a new one for every Runner.
static AT_ONCE: Semaphore = Semaphore::const_new(32);

pub async fn greet(replica: &Replica, key: &Key, hello: &Hello) -> Result<ToRunner, api::Error> {
    let _slot = AT_ONCE.acquire().await;
    let found = api::get(&replica.client, key).await?;
    let needs_token = handshake::needs_token(found.as_ref().and_then(Runner::from_object), hello);
    let bearer = if needs_token { review(replica, &hello.token).await? } else { None };
    answer(replica, key, found, |runner| handshake::greet(runner, hello, bearer.as_ref())).await
}

pub async fn permit(replica: &Replica, key: &Key, uid: &Uid, question: u64) -> Result<ToRunner, api::Error> {
    let _slot = AT_ONCE.acquire().await;
    let found = api::get(&replica.client, key).await?;
    answer(replica, key, found, |runner| handshake::permit(runner, uid, question)).await
}

/// Read past the cache, which holds only digests.
pub async fn model_key(replica: &Replica, key: &Key, uid: &Uid) -> Result<Option<ToRunner>, api::Error> {
    let _slot = AT_ONCE.acquire().await;
    let found = api::get(&replica.client, key).await?;
    let Some(entry) = handshake::model_key(found.as_ref().and_then(Runner::from_object), uid) else { return Ok(None) };
    let secret =
        api::in_time(Api::<Secret>::namespaced(replica.client.clone(), &key.namespace).get(&entry.name)).await?;
    Ok(secret.data.unwrap_or_default().get(&entry.key).map(|value| {
        // `echo` adds a newline, and some editors a byte order mark.
        let key = String::from_utf8_lossy(&value.0).trim_start_matches('\u{feff}').trim().to_owned();
        ToRunner::ModelKey { key: ModelKey(key) }
    }))
}

async fn answer(
    replica: &Replica,
    key: &Key,
    mut found: Option<Object>,
    decide: impl Fn(Option<&Runner>) -> Answer,
) -> Result<ToRunner, api::Error> {
    let mut attempts = 1..ATTEMPTS;
    loop {
        let Answer { save, frame } = decide(found.as_ref().and_then(Runner::from_object));
        let Some(runner) = save else { return Ok(frame) };
        match api::set_status(&replica.client, &runner.into_object()).await {
            Ok(saved) => {
                found.iter().for_each(|old| replica.count_status(old, &saved));
                replica.learn(|world, uptime| world.written(saved, uptime));
                return Ok(frame);
            }
            Err(error) if error.is_stale() && attempts.next().is_some() => {
                found = api::get(&replica.client, key).await?
            }
            Err(error) => return Err(error),
        }
    }
}

async fn review(replica: &Replica, token: &str) -> Result<Option<Bearer>, api::Error> {
    let spec = TokenReviewSpec { audiences: Some(vec![TOKEN_AUDIENCE.into()]), token: Some(token.into()) };
    let request = TokenReview { spec, ..TokenReview::default() };
    let review = api::in_time(Api::all(replica.client.clone()).create(&PostParams::default(), &request)).await?;
    Ok(bearer(review))
}

fn bearer(review: TokenReview) -> Option<Bearer> {
    let status = review.status.filter(|status| status.authenticated == Some(true))?;
    // An authenticator that knows no audiences answers for the API server's own.
    status.audiences?.iter().find(|audience| *audience == TOKEN_AUDIENCE)?;
    let user = status.user?;
    let (namespace, _account) = user.username.as_ref()?.strip_prefix("system:serviceaccount:")?.split_once(':')?;
    let claim = |name| user.extra.as_ref()?.get(&format!("authentication.kubernetes.io/{name}"))?.first().cloned();
    Some(Bearer {
        namespace: namespace.into(),
        pod: Identity { name: claim("pod-name")?, uid: Uid(claim("pod-uid")?) },
    })
}
