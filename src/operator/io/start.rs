//! Starts a replica's parts, and ends the process if one of them ends.

use std::{net::Ipv4Addr, net::Ipv6Addr, path::PathBuf, process::ExitCode, sync::Arc, time::Duration};

use futures::TryFutureExt;
use k8s_openapi::api::core::v1::Pod;
use kube::{Api, Client, Config};
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
    sync::watch,
    task::JoinSet,
};
use tracing_subscriber::EnvFilter;

use super::{
    authority::Keeper, chat::courier, engine, lease::Election, link, metrics, probes, replica::Replica, webhook,
};
use crate::{
    client,
    operator::{self, Settings},
};

#[derive(Debug, clap::Args)]
pub struct Options {
    /// This Pod's name, under which it holds the Lease.
    #[arg(long, env = "BATON_POD_NAME")]
    pod_name: String,
    /// The name of the Lease, and of the Secret with the link's CA, in the operator's namespace.
    #[arg(long, default_value = "baton")]
    name: String,
    /// The host name that resolves to every replica.
    #[arg(long)]
    link_host: String,
    /// The port that Runners connect to.
    #[arg(long, default_value_t = 7443)]
    link_port: u16,
    /// The port of /healthz and /readyz.
    #[arg(long, default_value_t = 8081)]
    health_port: u16,
    /// The port of /metrics. Without it there is no listener.
    #[arg(long)]
    metrics_port: Option<u16>,
    /// The port that webhooks are served on. Without it there is no listener.
    #[arg(long)]
    webhook_port: Option<u16>,
    /// The file with the watched namespaces, the Runners' defaults and their NetworkPolicy.
    #[arg(long)]
    config: PathBuf,
}

type Error = Box<dyn std::error::Error + Send + Sync>;

pub fn run(options: Options) -> ExitCode {
    let filter = EnvFilter::builder().with_default_directive(tracing::Level::INFO.into()).from_env_lossy();
    tracing_subscriber::fmt().json().flatten_event(true).with_env_filter(filter).init();
    // The work is waiting for the API server, and one thread spares each hop a hand-over.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    match runtime.map_err(Error::from).and_then(|runtime| runtime.block_on(operate(options))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!(%error, "the operator can't go on");
            ExitCode::FAILURE
        }
    }
}

async fn operate(options: Options) -> Result<(), Error> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut parts: JoinSet<Result<(), Error>> = JoinSet::new();
    let (campaigned, last_campaign) = watch::channel(None);
    parts.spawn(probes::serve(listen(options.health_port).await?, last_campaign).err_into());

    let mut config = Config::infer().await?;
    config.connect_timeout = Some(Duration::from_secs(3));
    let client = client::connect(config)?;
    let election = Election::new(client.clone(), &options.name, &options.pod_name);
    let work = async {
        let keeper = Keeper::new(&client, &options.name);
        let authority = keeper.obtain().await?;
        let settings = Settings {
            image: own_image(&client, &options.pod_name).await?,
            link_address: format!("{}:{}", options.link_host, options.link_port),
            authority: authority.certificate.clone(),
            config: operator::Config::read(&options.config)?,
            serves_webhooks: options.webhook_port.is_some(),
        };
        let replica = Arc::new(Replica::new(client, settings, &options.pod_name));
        let (leading, is_leading) = watch::channel(false);
        let (acceptors, acceptor) = watch::channel(authority.acceptor()?);
        parts.spawn(never_ends(keeper.follow(replica.clone(), authority, acceptors)));
        parts.spawn(never_ends(link::serve(replica.clone(), listen(options.link_port).await?, acceptor)));
        if let Some(port) = options.metrics_port {
            parts.spawn(metrics::serve(replica.clone(), listen(port).await?, is_leading.clone()).err_into());
        }
        parts.spawn(never_ends(super::namespaces::keep(replica.clone(), is_leading.clone())));
        parts.spawn(never_ends(engine::run(replica.clone(), is_leading)));
        parts.spawn(never_ends(courier::serve(replica.clone())));
        if let Some(port) = options.webhook_port {
            parts.spawn(never_ends(webhook::serve(replica.clone(), listen(port).await?)));
        }
        let (watches, listed) = super::watch::all(&replica);
        for watch in watches {
            parts.spawn(never_ends(watch));
        }
        let lead = async {
            listed.await;
            election.campaign(leading, campaigned).await
        };
        tokio::select! {
            Some(ended) = parts.join_next() => ended?,
            never = lead => match never {},
        }
    };
    let result = tokio::select! {
        result = work => result,
        _ = terminate.recv() => Ok(()),
    };
    parts.shutdown().await;
    election.resign().await;
    result
}

/// Read from the Pod, so that Runners follow whatever set it: Helm, kustomize or `kubectl set image`.
async fn own_image(client: &Client, pod_name: &str) -> Result<String, Error> {
    let pod = super::api::in_time(Api::<Pod>::default_namespaced(client.clone()).get(pod_name)).await?;
    let own = pod.spec.into_iter().flat_map(|spec| spec.containers).find(|container| container.name == "operator");
    Ok(own.and_then(|container| container.image).ok_or("the operator's container must be named operator")?)
}

async fn never_ends(part: impl Future<Output = ()>) -> Result<(), Error> {
    part.await;
    Err("a part that should never end has ended".into())
}

/// The IPv6 socket takes both families, but a node may have IPv6 turned off.
async fn listen(port: u16) -> std::io::Result<TcpListener> {
    TcpListener::bind(&[(Ipv6Addr::UNSPECIFIED, port).into(), (Ipv4Addr::UNSPECIFIED, port).into()][..]).await
}
