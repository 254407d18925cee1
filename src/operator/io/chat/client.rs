//! Sends one request to a URL that a Channel's author chose. It follows no redirect, and bounds time and size.

use std::{
    net::{IpAddr, Ipv6Addr, SocketAddr},
    sync::{Arc, LazyLock},
    time::Duration,
};

use bytes::Bytes;
use http_body_util::{BodyExt, Limited};
use hyper::{
    HeaderMap, Request, Response, StatusCode, Uri,
    client::conn::http1,
    header::{HOST, RETRY_AFTER},
};
use hyper_util::rt::TokioIo;
use rustls::pki_types::ServerName;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpStream, lookup_host},
    time::timeout,
};
use tokio_rustls::TlsConnector;

use crate::{
    operator::world::PostError::{self, Unreachable},
    protocol::tls,
};

const TIMEOUT: Duration = Duration::from_secs(10);
/// Slack's response repeats the text that was posted.
const MAX_RESPONSE_BYTES: usize = 512 * 1024;
const LONGEST_RATE_LIMIT: Duration = Duration::from_secs(3600);
/// The one metadata service that is not on a link-local address and has a fixed one.
const EC2_METADATA: Ipv6Addr = Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x254);
pub const BAD_REQUEST: PostError = Unreachable("no request can be made of the URL and the secret");

static TLS: LazyLock<Option<TlsConnector>> =
    LazyLock::new(|| Some(Arc::new(tls::client(tls::public_roots()).ok()?).into()));

/// Any status but one of success is an error.
pub async fn send(request: Request<String>) -> Result<Response<Bytes>, PostError> {
    let response = timeout(TIMEOUT, exchange(request)).await.map_err(|_| Unreachable("no answer came in time"))??;
    match response.status() {
        status if status.is_success() => Ok(response),
        StatusCode::TOO_MANY_REQUESTS => Err(rate_limit(response.headers())),
        StatusCode::UNAUTHORIZED => Err(PostError::Unauthorized("HTTP status 401")),
        status => Err(PostError::Status(status.as_u16())),
    }
}

pub fn rate_limit(headers: &HeaderMap) -> PostError {
    let seconds = headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
    PostError::RateLimited(Duration::from_secs(seconds.unwrap_or(1)).min(LONGEST_RATE_LIMIT))
}

async fn exchange(mut request: Request<String>) -> Result<Response<Bytes>, PostError> {
    let url = std::mem::take(request.uri_mut());
    let authority = url.authority().ok_or(BAD_REQUEST)?;
    *request.uri_mut() = url.path().parse::<Uri>().map_err(|_| BAD_REQUEST)?;
    request.headers_mut().insert(HOST, authority.as_str().parse().map_err(|_| BAD_REQUEST)?);

    let (host, plain) = (authority.host().trim_matches(['[', ']']), url.scheme_str() == Some("http"));
    let stream = connect(host, authority.port_u16().unwrap_or(if plain { 80 } else { 443 })).await?;
    if plain {
        return converse(stream, request).await;
    }
    let (name, tls) = ServerName::try_from(host.to_owned()).ok().zip(TLS.as_ref()).ok_or(BAD_REQUEST)?;
    let stream = tls.connect(name, stream).await.map_err(|_| Unreachable("the TLS handshake failed"))?;
    converse(stream, request).await
}

/// Connects to the very addresses that it has judged, so a name can't change its mind in between.
async fn connect(host: &str, port: u16) -> Result<TcpStream, PostError> {
    let found = lookup_host((host, port)).await.map_err(|_| Unreachable("the URL's host name does not resolve"))?;
    let allowed: Vec<SocketAddr> = found.filter(|address| is_allowed(address.ip())).collect();
    if allowed.is_empty() {
        return Err(Unreachable("the URL leads to a loopback, link-local or metadata address"));
    }
    TcpStream::connect(&allowed[..]).await.map_err(|_| Unreachable("the connection failed"))
}

/// Keeps a Channel from the operator's own Pod, and from a cloud's metadata service.
fn is_allowed(address: IpAddr) -> bool {
    let address = address.to_canonical();
    let local = match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local() || address == EC2_METADATA,
    };
    !local && !address.is_loopback() && !address.is_unspecified()
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    request: Request<String>,
) -> Result<Response<Bytes>, PostError> {
    const BROKEN: PostError = Unreachable("the answer is not HTTP, is incomplete or is too long");
    let (mut sender, connection) = http1::handshake(TokioIo::new(stream)).await.map_err(|_| BROKEN)?;
    let ask = async move {
        let (head, body) = sender.send_request(request).await.map_err(|_| BROKEN)?.into_parts();
        let body = Limited::new(body, MAX_RESPONSE_BYTES).collect().await.map_err(|_| BROKEN)?;
        Ok(Response::from_parts(head, body.to_bytes()))
    };
    // The connection's failure shows in the answer.
    let drive = async {
        drop(connection.await);
        std::future::pending().await
    };
    tokio::select! {
        response = ask => response,
        never = drive => never,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_addresses_beyond_the_pod_and_its_link_are_allowed() {
        for address in ["127.0.0.1", "0.0.0.0", "169.254.0.1", "::1", "::", "fe80::1", "::ffff:127.0.0.1"] {
            assert!(!is_allowed(address.parse().unwrap()), "{address}");
        }
        assert!(!is_allowed(EC2_METADATA.into()));
        for address in ["10.96.0.7", "192.0.2.1", "2001:db8::1"] {
            assert!(is_allowed(address.parse().unwrap()), "{address}");
        }
    }

    #[test]
    fn a_rate_limit_is_bounded_and_has_a_default() {
        for (header, seconds) in [("30", 30), ("soon", 1), ("99999999999", 3600)] {
            let headers = HeaderMap::from_iter([(RETRY_AFTER, header.parse().unwrap())]);
            assert_eq!(rate_limit(&headers), PostError::RateLimited(Duration::from_secs(seconds)));
        }
    }

    #[test]
    fn tls_can_be_set_up_without_files() {
        assert!(TLS.is_some());
    }
}
