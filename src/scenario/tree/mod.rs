//! Settings as a tree of typed values, each of which remembers where it was written.

mod access;
mod merge;
pub(super) mod parse;

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::Jitter;
use super::declared::Section;
use super::error::Site;
use super::spelling::Bound;
use crate::time::Span;

/// Cheap to clone: branches are shared until one of the clones changes them.
#[derive(Clone, Debug)]
pub(super) struct Node {
    pub value: Value,
    pub place: Site,
}

#[derive(Clone, Debug)]
pub(super) enum Value {
    /// `"none"`. It stays in the tree, to clear whatever this tree is later laid over.
    Cleared,
    Flag(bool),
    Count(i128),
    Number(f64),
    Share(f64),
    Span(Span),
    Jitter(Jitter),
    Word(&'static str),
    Text(Arc<str>),
    Bounds(Vec<Bound>),
    List(Arc<Vec<Node>>),
    Table(Arc<Branch>),
}

pub(super) type Entries = IndexMap<Arc<str>, Node, FxBuildHasher>;

#[derive(Clone, Debug)]
pub(super) struct Branch {
    pub keys: KeyKind,
    /// Whether it replaces what it is laid over, rather than merging with it.
    pub replaces: bool,
    pub entries: Entries,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum KeyKind {
    Declared(&'static Section),
    Names,
    /// Positions in an array that the table is yet to be laid over.
    Indices,
}

impl Value {
    pub fn merging(keys: KeyKind, entries: Entries) -> Self {
        Value::Table(Arc::new(Branch {
            keys,
            replaces: false,
            entries,
        }))
    }
}

impl Node {
    pub fn is_cleared(&self) -> bool {
        matches!(self.value, Value::Cleared)
    }

    pub fn table(&self) -> Option<&Branch> {
        match &self.value {
            Value::Table(table) => Some(table),
            _ => None,
        }
    }

    pub fn entries_mut(&mut self) -> Option<&mut Entries> {
        match &mut self.value {
            Value::Table(table) => Some(&mut Arc::make_mut(table).entries),
            _ => None,
        }
    }

    pub fn declaration(&self) -> Option<&'static Section> {
        match self.table()?.keys {
            KeyKind::Declared(section) => Some(section),
            KeyKind::Names | KeyKind::Indices => None,
        }
    }

    /// What stands at a key of a table or an index of an array, even if it is `"none"`.
    pub fn written(&self, key: &str) -> Option<&Node> {
        match &self.value {
            Value::Table(table) => table.entries.get(key),
            Value::List(items) => items.get(key.parse::<usize>().ok()?),
            _ => None,
        }
    }

    pub fn child(&self, key: &str) -> Option<&Node> {
        self.written(key).filter(|child| !child.is_cleared())
    }

    pub fn child_mut(&mut self, key: &str) -> Option<&mut Node> {
        let child = self.entries_mut()?.get_mut(key);
        child.filter(|child| !child.is_cleared())
    }

    pub fn descendant(&self, path: &[impl AsRef<str>]) -> Option<&Node> {
        path.iter()
            .try_fold(self, |node, key| node.child(key.as_ref()))
    }

    /// The node at `path`, or the last on the way there.
    pub fn nearest(&self, path: &[&str]) -> &Node {
        let deeper = path
            .split_first()
            .and_then(|(key, rest)| Some(self.written(key)?.nearest(rest)));
        deeper.unwrap_or(self)
    }

    /// A table's entries, the cleared ones too, in the order that they were first written.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Node)> + Clone {
        let entries = self.table().into_iter().flat_map(|table| &table.entries);
        entries.map(|(key, node)| (&**key, node))
    }

    /// The entries of the table at `key` that are not cleared.
    pub fn named(&self, key: &str) -> impl Iterator<Item = (&str, &Node)> + Clone {
        let entries = self.child(key).into_iter().flat_map(Node::entries);
        entries.filter(|(_, node)| !node.is_cleared())
    }

    /// The section at `key`, or else an empty one, in which every setting has its default.
    pub fn section(&self, key: &str) -> Node {
        self.child(key).cloned().unwrap_or_else(|| {
            let setting = self.declaration().and_then(|section| section.setting(key));
            let section = setting.and_then(|setting| setting.shape.section());
            let keys = section.map_or(KeyKind::Names, KeyKind::Declared);
            let cleared = self.written(key).map(|cleared| cleared.place.clone());
            Node {
                value: Value::merging(keys, Entries::default()),
                place: cleared.unwrap_or_else(|| self.place.child(key, None)),
            }
        })
    }

    pub fn insert(&mut self, key: &str, node: Node) {
        if let Some(entries) = self.entries_mut() {
            entries.insert(key.into(), node);
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<Node> {
        self.entries_mut()?.shift_remove(key)
    }
}
