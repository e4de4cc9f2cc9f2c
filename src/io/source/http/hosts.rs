//! Keeps concurrent fetching polite.

use std::collections::HashMap;
use std::sync::{Condvar, Mutex, PoisonError};

/// The most requests that one host gets at a time, so as not to burden it.
const REQUESTS_PER_HOST: usize = 2;

/// The number of requests under way to each host.
#[derive(Default)]
pub(super) struct Hosts {
    busy: Mutex<HashMap<String, usize>>,
    freed: Condvar,
}

/// A permit for one open request to a host; released on drop.
pub(super) struct HostPermit<'a> {
    hosts: &'a Hosts,
    host: &'a str,
}

impl Hosts {
    pub(super) fn acquire<'a>(&'a self, host: &'a str) -> HostPermit<'a> {
        let busy = self.busy.lock().unwrap_or_else(PoisonError::into_inner);
        let is_full = |busy: &mut HashMap<String, usize>| busy.get(host) == Some(&REQUESTS_PER_HOST);
        let mut busy = self.freed.wait_while(busy, is_full).unwrap_or_else(PoisonError::into_inner);
        *busy.entry(host.to_owned()).or_default() += 1;
        HostPermit { hosts: self, host }
    }
}

impl Drop for HostPermit<'_> {
    fn drop(&mut self) {
        let mut busy = self.hosts.busy.lock().unwrap_or_else(PoisonError::into_inner);
        match busy.get_mut(self.host) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(busy.remove(self.host)),
        }
        self.hosts.freed.notify_all();
    }
}
