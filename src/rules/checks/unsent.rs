//! Handlers that no model or client is told of, for `no_sender` and `test_sender_only`.

use rustc_hash::{FxHashMap, FxHashSet};
use ustr::Ustr;

use super::prelude::*;

pub struct Unsent<'a> {
    pub endpoint: &'a Endpoint,
    pub place: Place,
    /// The host whose dispatcher handles the name and whose list leaves it out.
    pub unlisted_on: Option<&'a Host>,
    /// Where a test offers or calls it.
    pub in_test: Option<Place>,
}

pub fn find<'a>(context: &Context<'a>) -> Vec<Unsent<'a>> {
    let senders = Senders::new(context);
    let mut seen = FxHashSet::default();
    let mut found = Vec::new();
    for endpoint in context.graph.endpoints.iter().filter(|endpoint| !endpoint.handlers.is_empty()) {
        let is_test_code = endpoint.declared_in.is_some_and(|code| context.is_test(code));
        let uses = senders.uses(endpoint);
        if !context.lints(is_test_code) || uses.clone().any(|used| !used.in_test) {
            continue;
        }
        let in_test = uses.map(|used| used.place).min();
        let unlisted = senders.left_off_a_list(context, endpoint);
        if unlisted.is_none() && !senders.is_never_offered(context, endpoint, in_test.is_some()) {
            continue;
        }
        let place = unlisted.map_or(endpoint.place, |(_, member)| member.place);
        if !context.is_external(&key(endpoint)) && seen.insert((place, &endpoint.name)) {
            found.push(Unsent { endpoint, place, unlisted_on: unlisted.map(|(host, _)| host), in_test });
        }
    }
    found
}

#[derive(Clone, Copy)]
struct Use {
    place: Place,
    in_test: bool,
}

#[derive(Default)]
struct Senders<'a> {
    /// By endpoint, its listings and the calls that name it; by function, the calls to it.
    uses: FxHashMap<Id, Vec<Use>>,
    /// The handlers of all that is listed outside tests. Another name for one of them is an alias.
    listed_handlers: FxHashSet<(Id, Option<Place>)>,
    /// By package, the names that are listed or described with no handler in sight.
    loose_names: FxHashSet<(Ustr, &'a str)>,
    open_dispatchers: FxHashSet<Id>,
    packages_with_open_offers: FxHashSet<Ustr>,
    /// The files that hold an agent or a request, or define a tool of one.
    files_in_use: FxHashSet<Ustr>,
}

impl<'a> Senders<'a> {
    fn new(context: &Context<'a>) -> Self {
        let mut senders = Senders::default();
        for host in &context.graph.hosts {
            senders.add_host(context, host);
        }
        for endpoint in context.graph.endpoints.iter().filter(|endpoint| !endpoint.test_only) {
            if endpoint.handlers.is_empty() {
                senders.loose_names.insert((context.package(endpoint.place), &endpoint.name));
            }
        }
        for call in &context.graph.invocations {
            for endpoint in &call.matches {
                senders.add_use(*endpoint, call.place, call.in_test);
            }
        }
        let unhosted = context.graph.endpoints.iter().filter(|each| context.memberships(each.id).is_empty());
        let handlers: FxHashSet<Id> =
            unhosted.flat_map(|each| &each.handlers).map(|each| each.code).collect();
        for edge in &context.graph.edges {
            if edge.kind == EdgeKind::Calls && handlers.contains(&edge.dst) && edge.src != edge.dst {
                senders.add_use(edge.dst, edge.place, context.is_test(edge.src));
            }
        }
        senders
    }

    fn add_use(&mut self, used: Id, place: Place, in_test: bool) {
        self.uses.entry(used).or_default().push(Use { place, in_test });
    }

    fn add_host(&mut self, context: &Context<'a>, host: &'a Host) {
        let is_offer = matches!(host.kind, HostKind::Agent | HostKind::Request) && !host.test_only;
        if is_offer {
            self.files_in_use.insert(host.place.path);
        }
        if !host.test_only && !context.is_closed(host) && !host.lists_every_tool {
            self.open_dispatchers.extend(host.dispatchers.iter().map(|dispatcher| dispatcher.code));
            if is_offer {
                self.packages_with_open_offers.insert(context.package(host.place));
            }
        }
        for (member, endpoint) in context.members(host).filter(|(member, _)| member.is_listed) {
            self.add_use(endpoint.id, member.place, host.test_only);
            if !host.test_only {
                self.listed_handlers.extend(endpoint.handlers.iter().map(|each| (each.code, each.branch)));
            }
            if is_offer {
                self.files_in_use.insert(endpoint.place.path);
            }
        }
    }

    fn uses(&self, endpoint: &Endpoint) -> impl Iterator<Item = &Use> + Clone {
        let ids = endpoint.handlers.iter().map(|handler| handler.code).chain([endpoint.id]);
        ids.filter_map(|id| self.uses.get(&id)).flatten()
    }

    fn has_another_way_in(&self, context: &Context, endpoint: &Endpoint) -> bool {
        endpoint.handlers.iter().any(|each| self.listed_handlers.contains(&(each.code, each.branch)))
            || self.loose_names.contains(&(context.package(endpoint.place), endpoint.name.as_str()))
    }

    fn left_off_a_list(&self, context: &Context<'a>, endpoint: &Endpoint) -> Option<(&'a Host, &'a Member)> {
        let is_fully_known = |host: &Host| {
            (context.is_closed(host) || host.lists_every_tool)
                && !host.dispatchers.iter().any(|each| self.open_dispatchers.contains(&each.code))
        };
        let mut memberships = context.memberships(endpoint.id).iter();
        let found = memberships.find(|(host, member)| !member.is_listed && context.lints(host.test_only))?;
        (is_fully_known(found.0) && !endpoint.escapes && !self.has_another_way_in(context, endpoint))
            .then_some(*found)
    }

    /// Example folders hold many tools that stand alone, so the tool's file has to be part of an application.
    fn is_never_offered(&self, context: &Context, endpoint: &Endpoint, is_tested: bool) -> bool {
        endpoint.protocol == Protocol::LlmTool
            && !endpoint.escapes
            && !endpoint.is_stray
            && context.memberships(endpoint.id).iter().all(|(host, _)| host.test_only)
            && (is_tested || self.files_in_use.contains(&endpoint.place.path))
            && !self.packages_with_open_offers.contains(&context.package(endpoint.place))
            && !context.has_loose_gap(endpoint.place)
            && !self.has_another_way_in(context, endpoint)
    }
}
