//! Reads the proxy settings as curl does. ureq alone would send `http:` to `https_proxy`, and match
//! `no_proxy` only against whole host names.

use std::net::IpAddr;

use ipnet::IpNet;
use ureq::Proxy;
use url::Url;

use crate::error::{Error, Result};

pub(super) fn for_url(url: &Url) -> Result<Option<Proxy>> {
    if setting("no").is_some_and(|(_, list)| is_exempt(url.host_str().unwrap_or_default(), &list)) {
        return Ok(None);
    }
    let Some((name, value)) = setting(url.scheme()).or_else(|| setting("all")) else { return Ok(None) };
    match Proxy::new(&value) {
        Ok(proxy) if !value.to_ascii_lowercase().starts_with("socks") => Ok(Some(proxy)),
        // The value may hold a password, so it is not shown.
        _ => Err(Error::new(format!("{name} is not the address of an http(s) proxy"))),
    }
}

/// The name and value of `PREFIX_proxy`, in lower case or else in capitals.
fn setting(prefix: &str) -> Option<(String, String)> {
    let name = format!("{prefix}_proxy");
    [name.clone(), name.to_uppercase()].into_iter().find_map(|name| {
        let value = std::env::var(&name).ok().filter(|value| !value.is_empty())?;
        Some((name, value))
    })
}

/// Whether `no_proxy` lists the host, a domain above it, or a network that it is in.
fn is_exempt(host: &str, no_proxy: &str) -> bool {
    let host = host.trim_matches(['[', ']', '.']);
    let covers = |entry: &str| match host.parse::<IpAddr>() {
        Ok(address) => {
            entry.trim_matches(['[', ']']).parse() == Ok(address)
                || entry.parse::<IpNet>().is_ok_and(|network| network.contains(&address))
        }
        Err(_) => {
            let domain = entry.trim_start_matches('*').trim_matches('.').to_ascii_lowercase();
            host.strip_suffix(&domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        }
    };
    no_proxy.split([',', ' ', '\t']).any(|entry| entry == "*" || covers(entry))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_takes_domains_addresses_and_networks() {
        let list = "One.example, .two.example. ,,192.0.2.0/25 ::1,2.200";
        for host in ["one.example", "www.one.example.", "two.example", "a.b.two.example", "192.0.2.7", "[::1]"] {
            assert!(is_exempt(host, list), "{host}");
        }
        for host in ["someone.example", "example", "one.example.net", "192.0.2.200", "[::2]"] {
            assert!(!is_exempt(host, list) && is_exempt(host, "*"), "{host}");
        }
    }
}
