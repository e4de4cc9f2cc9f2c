//! Fetches the addresses that the user named.

pub(super) mod coding;
mod hosts;
mod proxy;

use std::io;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use cookie_store::CookieStore;
use ureq::http::{Response, StatusCode, Uri};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::typestate::WithoutBody;
use ureq::{Agent, Body, RequestBuilder};
use url::Url;

use self::hosts::Hosts;
use super::bounded;
use crate::error::{Error, Result};

/// The most redirects that are followed from one address.
const MAX_REDIRECTS: usize = 10;
/// The most bytes of a response's body, after any content encoding is taken off.
const MAX_BODY: usize = 64 << 20;
/// The most times that a request is sent again, after a status of 429 or 5xx or a closed connection.
const RETRIES: u32 = 3;
/// The pause before the first retry when the server names none. It doubles each time.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// A server that asks for a longer pause gets no retry.
const MAX_PAUSE: Duration = Duration::from_secs(60);

/// A successful answer.
pub(crate) struct Fetched {
    /// Where the redirects ended.
    pub(crate) url: Url,
    pub(crate) media_type: Option<String>,
    /// Without any content encoding.
    pub(crate) body: Vec<u8>,
}

enum Answer {
    Done(Fetched),
    Redirect(Url),
}

/// An HTTP client that threads can share.
pub(crate) struct Client {
    timeout: Duration,
    /// Made on first use, since loading the certificates takes longer than reading most files.
    agent: OnceLock<Agent>,
    hosts: Hosts,
}

impl Client {
    pub(crate) fn new(timeout: Duration) -> Self {
        Self { timeout, agent: OnceLock::new(), hosts: Hosts::default() }
    }

    /// Redirects are followed here and not by ureq, so that each hop is resolved as in a browser,
    /// retried, and counted against its own host.
    pub(crate) fn get(&self, start: &Url) -> Result<Fetched> {
        let mut url = start.clone();
        // Some sites redirect until they get their cookie back. It is not kept for other addresses.
        let mut cookies = CookieStore::default();
        for _ in 0..=MAX_REDIRECTS {
            match self.ask(&url, &mut cookies) {
                Ok(Answer::Done(fetched)) => return Ok(fetched),
                Ok(Answer::Redirect(next)) => url = next,
                Err(error) if url == *start => return Err(error),
                Err(error) => return Err(error.at(format!("redirected to {url}"))),
            }
        }
        Err(Error::new(format!("more than {MAX_REDIRECTS} redirects")))
    }

    fn ask(&self, url: &Url, cookies: &mut CookieStore) -> Result<Answer> {
        // Held through the pauses too: a server that asks for a rest should get one.
        let _permit = self.hosts.acquire(url.host_str().unwrap_or_default());
        let mut retries = 0;
        loop {
            let response = match self.request(url, cookies)?.call() {
                // A server may close a kept-alive connection just as the next request goes out.
                Err(error) if is_closed(&error) && retries < RETRIES => {
                    retries += 1;
                    continue;
                }
                outcome => outcome.map_err(|error| self.explain(error))?,
            };
            for cookie in response.headers().get_all("set-cookie") {
                // A browser, too, drops a cookie that is malformed or for another site.
                let _ = cookies.parse(&String::from_utf8_lossy(cookie.as_bytes()), url);
            }
            let status = response.status();
            if is_whole_page(status.as_u16()) {
                return self.receive(url, response).map(Answer::Done);
            }
            if let (301..=303 | 307 | 308, Some(location)) = (status.as_u16(), header(&response, "location")) {
                return redirect_target(url, &location).map(Answer::Redirect);
            }
            let failure = format!("HTTP {status}");
            if status.is_success() {
                return Err(Error::new(format!("{failure}, which is not the whole page")));
            }
            if status != StatusCode::TOO_MANY_REQUESTS && !status.is_server_error() {
                return Err(Error::new(failure));
            }
            if retries == RETRIES {
                return Err(Error::new(format!("{failure}, after {RETRIES} retries")));
            }
            let asked = header(&response, "retry-after").and_then(|value| retry_after(&value, SystemTime::now()));
            let pause = asked.unwrap_or(FIRST_PAUSE * (1 << retries));
            if pause > MAX_PAUSE {
                let seconds = pause.as_secs();
                return Err(Error::new(format!("{failure}; the server asks to try again in {seconds} s")));
            }
            drop(response);
            std::thread::sleep(pause);
            retries += 1;
        }
    }

    fn request(&self, url: &Url, cookies: &CookieStore) -> Result<RequestBuilder<WithoutBody>> {
        let address = &url[..url::Position::AfterQuery];
        // Browsers send these as they are, but `Uri` refuses them.
        let address = address.replace('`', "%60").replace('^', "%5E");
        let uri: Uri = address.parse().map_err(|error| Error::new(format!("cannot be requested: {error}")))?;
        let mut request = self.agent.get_or_init(|| self.agent()).get(uri);
        let cookies: Vec<_> = cookies.get_request_values(url).map(|(name, value)| format!("{name}={value}")).collect();
        if !cookies.is_empty() {
            request = request.header("cookie", cookies.join("; "));
        }
        Ok(request.config().proxy(proxy::for_url(url)?).build())
    }

    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds far faster than aws-lc")]
    fn agent(&self) -> Agent {
        let system = rustls_native_certs::load_native_certs().certs;
        let system: Vec<_> = system.iter().map(|root| Certificate::from_der(root).to_owned()).collect();
        let roots = if system.is_empty() { RootCerts::WebPki } else { RootCerts::new_with_certs(&system) };
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
            .root_certs(roots);
        Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("retold/", env!("CARGO_PKG_VERSION")))
            .accept_encoding("gzip")
            .timeout_global(Some(self.timeout))
            .max_redirects(0)
            .http_status_as_error(false)
            .build()
            .new_agent()
    }

    fn receive(&self, url: &Url, response: Response<Body>) -> Result<Fetched> {
        let too_large = || Error::new(format!("the body is larger than {} MiB", MAX_BODY >> 20));
        if response.body().content_length().is_some_and(|length| length > MAX_BODY as u64) {
            return Err(too_large());
        }
        let media_type = header(&response, "content-type");
        let coding = header(&response, "content-encoding").unwrap_or_default();
        let failed = |error: io::Error| self.explain(error.into());
        let wire = bounded::read_all(response.into_body().into_reader(), MAX_BODY).map_err(failed)?;
        let body = coding::decode(&coding, wire.ok_or_else(too_large)?, false, MAX_BODY).map_err(failed)?;
        Ok(Fetched { url: url.clone(), media_type, body: body.ok_or_else(too_large)? })
    }

    fn explain(&self, error: ureq::Error) -> Error {
        Error::new(match error {
            ureq::Error::Timeout(_) => format!("timed out after {} s", self.timeout.as_secs_f64()),
            ureq::Error::Io(error) if error.kind() == io::ErrorKind::UnexpectedEof => "the answer is cut off".into(),
            ureq::Error::Io(error) => error.to_string(),
            other => other.to_string(),
        })
    }
}

/// 202 stands before a page that is not ready, or a test for robots, and 206 is a piece of one.
pub(super) fn is_whole_page(status: u16) -> bool {
    matches!(status, 200 | 201 | 203..=205)
}

fn is_closed(error: &ureq::Error) -> bool {
    use io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
    matches!(error, ureq::Error::Io(error)
        if matches!(error.kind(), BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof))
}

fn header(response: &Response<Body>, name: &str) -> Option<String> {
    Some(String::from_utf8_lossy(response.headers().get(name)?.as_bytes()).into_owned())
}

fn redirect_target(from: &Url, location: &str) -> Result<Url> {
    match from.join(location) {
        Ok(target) if matches!(target.scheme(), "http" | "https") => Ok(target),
        _ => Err(Error::new(format!("redirects to {location:?}, which is no http(s) address"))),
    }
}

/// `Retry-After` holds seconds or a date.
fn retry_after(value: &str, now: SystemTime) -> Option<Duration> {
    if let Ok(seconds) = value.trim().parse() {
        return Some(Duration::from_secs(seconds));
    }
    Some(httpdate::parse_http_date(value.trim()).ok()?.duration_since(now).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_takes_seconds_or_a_date() {
        let now = SystemTime::UNIX_EPOCH + Duration::from_secs(100);
        let pause = |value| retry_after(value, now).map(|pause| pause.as_secs());
        assert_eq!(pause(" 7"), Some(7));
        assert_eq!(pause("Thu, 01 Jan 1970 00:02:00 GMT"), Some(20));
        assert_eq!(pause("Thu, 01 Jan 1970 00:00:00 GMT"), Some(0));
        assert_eq!(pause("soon"), None);
    }
}
