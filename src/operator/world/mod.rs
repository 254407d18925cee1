//! All that one operator replica knows: cached objects, what it hears from Runners, and refused writes.
//!
//! Any of it may be stale, and a miss proves nothing. A plan that rests on it makes a conditional write or a
//! [`Check`](super::plan::Action::Check).

mod index;
mod object;
mod posts;
mod refusals;
mod wakes;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

pub use index::{Index, WORKSPACE_VOLUME, claim_of};
pub use object::{Claim, Key, Kind, Object, Stored, Version};
pub use posts::{Attempt, PostError, Posts};
pub use refusals::Refusals;
pub use wakes::Wakeup;

use super::{
    Settings,
    plan::{Post, Review},
};
use crate::{
    api::{Marked, Message, Run, Runner},
    protocol::{Report, Uid},
};

type ByName<T> = BTreeMap<String, T>;

#[derive(Debug)]
struct Entry {
    object: Object,
    /// The uptime since which it has been seen with this UID and, for a Runner, in this phase and suspicion.
    since: Duration,
}

/// What this replica has heard from one Runner.
#[derive(Clone, Debug, Default)]
pub struct Link {
    pub report: Option<Arc<Report>>,
    pub heard_at: Duration,
    /// When a report first showed the turn that the latest shows.
    pub turn_heard_at: Duration,
}

#[derive(Debug)]
pub struct World {
    pub settings: Arc<Settings>,
    pub refusals: Refusals,
    pub posts: Posts,
    /// The uptime at which this replica last became leader. What went before is not a Runner's silence.
    pub leading_since: Duration,
    objects: BTreeMap<Kind, ByName<ByName<Entry>>>,
    indexes: index::Indexes,
    /// How far the watch of each kind has come, in each watched namespace or in all.
    watched: BTreeMap<(Kind, Option<String>), Version>,
    links: BTreeMap<Uid, Link>,
    /// Whether each Run's responsible user may create Runs, and when that was asked.
    reviews: BTreeMap<Uid, (bool, Duration)>,
    wakeups: Vec<Wakeup>,
}

impl World {
    pub fn new(settings: Arc<Settings>) -> Self {
        Self {
            settings,
            refusals: Refusals::default(),
            posts: Posts::default(),
            leading_since: Duration::ZERO,
            objects: BTreeMap::new(),
            indexes: index::Indexes::default(),
            watched: BTreeMap::new(),
            links: BTreeMap::new(),
            reviews: BTreeMap::new(),
            wakeups: Vec::new(),
        }
    }

    pub fn get<K: Stored>(&self, namespace: &str, name: &str) -> Option<&K> {
        K::from_object(&self.entry(K::KIND, namespace, name)?.object)
    }

    pub fn find<'a, K: Stored>(
        &'a self,
        index: Index,
        namespace: &str,
        value: &str,
    ) -> impl Iterator<Item = &'a K> + use<'a, K> {
        let names = self.indexes.names(index, namespace, value);
        let entries = self.objects.get(&K::KIND).and_then(|all| all.get(namespace));
        names.into_iter().flatten().filter_map(move |name| K::from_object(&entries?.get(name)?.object))
    }

    pub fn all<K: Stored>(&self) -> impl Iterator<Item = &K> {
        self.of_kind(K::KIND).filter_map(K::from_object)
    }

    pub fn namespaces_with(&self, kind: Kind) -> impl Iterator<Item = &str> {
        self.objects.get(&kind).into_iter().flat_map(ByName::keys).map(String::as_str)
    }

    pub fn in_namespace<'a, K: Stored>(&'a self, namespace: &str) -> impl Iterator<Item = &'a K> + use<'a, K> {
        let entries = self.objects.get(&K::KIND).and_then(|all| all.get(namespace));
        entries.into_iter().flat_map(ByName::values).filter_map(|entry| K::from_object(&entry.object))
    }

    pub fn since<K: Stored>(&self, object: &K) -> Duration {
        self.entry(K::KIND, object.ns(), object.name()).map(|entry| entry.since).unwrap_or_default()
    }

    pub fn object(&self, key: &Key) -> Option<&Object> {
        self.entry(key.kind, &key.namespace, &key.name).map(|entry| &entry.object)
    }

    pub fn version(&self, key: &Key) -> Option<Version> {
        self.object(key).map(Object::version)
    }

    pub fn link(&self, runner: &Runner) -> Option<&Link> {
        self.links.get(&runner.identity().uid)
    }

    pub fn review(&self, run: &Run) -> Option<(bool, Duration)> {
        self.reviews.get(&run.identity().uid).copied()
    }

    /// A watch reported a new or changed object.
    pub fn watched(&mut self, object: Object, uptime: Duration) {
        self.watched.insert(self.watch_of(&object.key()), object.version());
        self.put_if_newer(object, uptime);
    }

    /// A watch reported a deletion, or an object that can't be decoded.
    pub fn watched_deletion(&mut self, key: &Key, version: Version) {
        self.watched.insert(self.watch_of(key), version);
        if self.version(key).is_some_and(|cached| cached <= version) {
            self.replace(key, None, Duration::ZERO);
        }
    }

    /// A list replaces all that was known of its kind in its scope, even with lower versions, as after a restore of etcd.
    pub fn listed(&mut self, kind: Kind, scope: Option<&str>, objects: Vec<Object>, uptime: Duration) {
        let listed: BTreeMap<Key, Object> = objects.into_iter().map(|object| (object.key(), object)).collect();
        self.watched
            .insert((kind, scope.map(String::from)), listed.values().map(Object::version).max().unwrap_or_default());
        let known = self.of_kind(kind).map(Object::key).filter(|key| scope.is_none_or(|it| it == key.namespace));
        let vanished: Vec<Key> = known.filter(|key| !listed.contains_key(key)).collect();
        for key in vanished {
            self.replace(&key, None, uptime);
        }
        for (key, object) in listed {
            if self.version(&key) != Some(object.version()) {
                self.replace(&key, Some(object), uptime);
            }
        }
    }

    /// The answer to one of this replica's writes, so that the next decision needn't wait for the watch.
    pub fn written(&mut self, object: Object, uptime: Duration) {
        if self.watched.get(&self.watch_of(&object.key())).is_none_or(|watched| *watched < object.version()) {
            self.put_if_newer(object, uptime);
        }
    }

    /// The answer to a read that began when the cache held version `before`. It yields to anything learned since.
    pub fn fetched(&mut self, key: &Key, before: Option<Version>, object: Option<Object>, uptime: Duration) {
        if self.version(key) == before && object.as_ref().map(Object::version) != before {
            self.replace(key, object, uptime);
        }
    }

    /// The API server refused to create or edit an object.
    pub fn refused(&mut self, key: &Key, message: &str, uptime: Duration) {
        if self.refusals.record(key, message, uptime) {
            self.wakeups.push(Wakeup { key: key.clone(), delay: Duration::ZERO });
        }
    }

    /// The API server answered an access review.
    pub fn reviewed(&mut self, review: &Review, allowed: bool, uptime: Duration) {
        self.reviews.retain(|_, (_, at)| uptime < *at + Review::VALID_FOR);
        self.reviews.insert(review.uid.clone(), (allowed, uptime));
        self.wakeups.push(Wakeup { key: review.run.clone(), delay: Duration::ZERO });
    }

    /// A post to a chat has ended.
    pub fn posted(&mut self, post: &Post, result: Result<(), PostError>, uptime: Duration) {
        self.posts.end(post, result, uptime);
        self.wakeups.push(Wakeup { key: post.channel.clone(), delay: Duration::ZERO });
    }

    /// A frame came from a Runner. Reports may overtake each other on two connections.
    pub fn heard(&mut self, runner: &Key, uid: &Uid, report: Option<Report>, uptime: Duration) {
        let link = self.links.entry(uid.clone()).or_default();
        link.heard_at = uptime;
        let newest = link.report.as_ref().map(|known| known.revision);
        if let Some(report) = report.filter(|report| Some(report.revision) >= newest) {
            let turn = |report: &Report| report.turn.as_ref().map(|turn| turn.seq);
            if link.report.as_deref().and_then(turn) != turn(&report) {
                link.turn_heard_at = uptime;
            }
            let report = link.report.insert(Arc::new(report)).clone();
            self.wakeups.extend(wakes::by_report(self, runner, &report));
        }
    }

    /// Forgets a Runner whose connection has closed, unless its end is yet to be recorded.
    pub fn hung_up(&mut self, runner: &Key, uid: &Uid) {
        let known = self.get::<Runner>(&runner.namespace, &runner.name).filter(|runner| runner.has_uid(uid));
        if known.is_none_or(Runner::is_gone) {
            self.links.remove(uid);
        }
    }

    /// The loops that have reason to run because of what was learned since the last call.
    pub fn take_wakeups(&mut self) -> Vec<Wakeup> {
        std::mem::take(&mut self.wakeups)
    }

    /// Every loop, for a new leader.
    pub fn wake_all(&mut self) {
        self.wakeups = wakes::by_everything(self);
    }

    fn watch_of(&self, key: &Key) -> (Kind, Option<String>) {
        (key.kind, self.settings.config.watch_namespaces.iter().find(|watched| **watched == key.namespace).cloned())
    }

    fn entry(&self, kind: Kind, namespace: &str, name: &str) -> Option<&Entry> {
        self.objects.get(&kind)?.get(namespace)?.get(name)
    }

    fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Object> {
        self.objects.get(&kind).into_iter().flat_map(ByName::values).flat_map(ByName::values).map(|entry| &entry.object)
    }

    fn put_if_newer(&mut self, object: Object, uptime: Duration) {
        let key = object.key();
        if self.version(&key) < Some(object.version()) {
            self.replace(&key, Some(object), uptime);
        }
    }

    fn replace(&mut self, key: &Key, new: Option<Object>, uptime: Duration) {
        let namespaces = self.objects.entry(key.kind).or_default();
        let entries = namespaces.entry(key.namespace.clone()).or_default();
        let old = entries.remove(&key.name);
        if let Some(object) = new.clone() {
            let since = old.as_ref().filter(|old| life(&old.object) == life(&object)).map_or(uptime, |old| old.since);
            entries.insert(key.name.clone(), Entry { object, since });
        } else if entries.is_empty() {
            namespaces.remove(&key.namespace);
        }
        let old = old.map(|entry| entry.object);
        self.indexes.update(key, old.as_ref(), new.as_ref());
        if let Some(Object::Runner(runner)) = &old
            && new.as_ref().and_then(Runner::from_object).is_none_or(|new| new.is_gone())
        {
            self.links.remove(&runner.identity().uid);
        }
        if let Some(Object::Message(message)) = &old
            && new.as_ref().and_then(Message::from_object).is_none_or(|new| !new.awaits_post())
        {
            self.posts.forget(message);
        }
        self.wakeups.extend(wakes::by_change(self, old.as_ref(), new.as_ref()));
    }
}

fn life(object: &Object) -> impl PartialEq {
    let status = Runner::from_object(object).and_then(|runner| runner.status.as_ref());
    (&object.meta().uid, status.map(|status| (status.phase, status.suspicions)).unwrap_or_default())
}
