//! A cache in memory that is bounded by what its values weigh.

use std::hash::Hash;

use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{DefaultHashBuilder, OptionsBuilder, Weighter};

pub type WeightedCache<K, V> = Cache<K, V, Weigh<V>>;

#[derive(Clone)]
pub struct Weigh<V>(fn(&V) -> u64);

impl<K, V> Weighter<K, V> for Weigh<V> {
    fn weight(&self, _: &K, value: &V) -> u64 {
        self.0(value)
    }
}

/// It has one shard, because a value that is heavier than its shard's share is never kept.
pub fn weighted<K: Eq + Hash, V: Clone>(capacity: u64, weigh: fn(&V) -> u64) -> WeightedCache<K, V> {
    let mut options = OptionsBuilder::new();
    options
        .shards(1)
        .estimated_items_capacity(1000)
        .weight_capacity(capacity);
    let options = options.build().expect("the options are constants");
    Cache::with_options(
        options,
        Weigh(weigh),
        DefaultHashBuilder::default(),
        DefaultLifecycle::default(),
    )
}
