//! Which server a registration belongs to, where code was evaluated without a caller.

use rustc_hash::FxHashSet;

use crate::eval::Site;
use crate::extract::hosts::Entry;
use crate::extract::{Run, naming};
use crate::graph::{Duplicates, GapKind, HostKind};

impl Run<'_> {
    /// Gives what was registered on an assumed server to the package's one real server.
    pub(super) fn settle_assumed_hosts(&mut self) {
        for assumed in 0..self.listener.hosts.len() {
            let (hosts, stand_in) = (&self.listener.hosts, &self.listener.hosts[assumed]);
            if !stand_in.is_assumed || stand_in.kind != HostKind::Server || self.is_test(stand_in.site.file) {
                continue;
            }
            let real = self.servers_beside(stand_in.site);
            let fitting: Vec<usize> = real
                .iter()
                .copied()
                .filter(|&host| {
                    hosts[host].rule.map(|rule| rule.call.kind) == stand_in.rule.map(|rule| rule.call.kind)
                })
                .collect();
            let candidates = if fitting.is_empty() { &real } else { &fitting };
            match candidates.as_slice() {
                &[only] => self.move_host(assumed, only),
                [] => {}
                _ => {
                    if let Some(site) = stand_in.entries.first().map(|entry| entry.site) {
                        let reason =
                            "no caller passes a server to this code, and the package has several".to_owned();
                        self.listener.gap(site, GapKind::Host, reason, None);
                    }
                }
            }
        }
    }

    /// The real servers of a site's package outside tests, one for each place where one is made.
    pub(super) fn servers_beside(&self, site: Site) -> Vec<usize> {
        let mut seen = FxHashSet::default();
        let is_real = |host: &crate::extract::hosts::Host| {
            host.kind == HostKind::Server && !host.is_assumed && !self.is_test(host.site.file)
        };
        let hosts = self.listener.hosts.iter().enumerate();
        hosts
            .filter(|(_, host)| {
                is_real(host)
                    && self.package_of(host.site.file) == self.package_of(site.file)
                    && seen.insert(host.site)
            })
            .map(|(index, _)| index)
            .collect()
    }

    fn move_host(&mut self, from: usize, to: usize) {
        let source = &mut self.listener.hosts[from];
        let (mut entries, handlers, transports) = (
            std::mem::take(&mut source.entries),
            std::mem::take(&mut source.handlers),
            std::mem::take(&mut source.transports),
        );
        // Nothing shows that this code runs, let alone beside the rest.
        entries.iter_mut().for_each(|entry| entry.on_duplicate = Some(Duplicates::Allowed));
        let is_open = source.is_open;
        let target = &mut self.listener.hosts[to];
        target.entries.extend(entries);
        target.handlers.extend(handlers);
        target.transports.extend(transports);
        target.is_open |= is_open;
        let dispatch_hosts = self.listener.dispatches.all.iter_mut().map(|dispatch| &mut dispatch.host);
        dispatch_hosts.filter(|host| **host == Some(from)).for_each(|host| *host = Some(to));
    }

    /// Code that fills a server from its parameters is judged by the callers that are known, if it has any.
    pub(super) fn drop_blind_repeats(&mut self) {
        let is_known = |entry: &&Entry| entry.value.tag().is_some();
        // Each server's site, with those of the registrations and calls that were seen to fill it.
        let mut seen = FxHashSet::default();
        for host in self.listener.hosts.iter().filter(|host| host.kind == HostKind::Server) {
            for entry in host.entries.iter().filter(is_known) {
                seen.extend(entry.callers.iter().chain([&entry.site]).map(|&site| (host.site, site)));
            }
        }
        for host in &mut self.listener.hosts {
            let known = host.entries.iter().filter(is_known);
            let own: FxHashSet<Site> =
                known.flat_map(|entry| entry.callers.iter().copied().chain([entry.site])).collect();
            let is_seen_elsewhere = |site| seen.contains(&(host.site, site)) && !own.contains(&site);
            host.escapes.take_if(|site| is_seen_elsewhere(*site));
            host.entries.retain(|entry| {
                !(is_seen_elsewhere(entry.site) && entry.value.options().all(naming::lacks_caller))
            });
        }
    }
}
