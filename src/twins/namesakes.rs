//! Pairs objects with equal values by what their addresses have in common.

use std::collections::HashMap;

use crate::model::Address;

/// The new path of each module instance, as the twins in it show. None where they disagree.
pub type ModuleMoves<'a> = HashMap<&'a str, Option<&'a str>>;

pub fn module_moves<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> ModuleMoves<'a> {
    let mut moves = ModuleMoves::new();
    for (from, to) in pairs.map(|(from, to)| (split(from).0, split(to).0)) {
        let known = moves.entry(from).or_insert(Some(to));
        known.take_if(|known| *known != to);
    }
    moves
}

/// For each old address, the position of the new one. None unless one rule pairs them all.
pub fn pair(old: &[&str], new: &[&str], modules: &ModuleMoves) -> Option<Vec<usize>> {
    let labels = |address: &str, is_old: bool| {
        let (module, within) = split(address);
        let moved = modules.get(module).copied().flatten().filter(|_| is_old);
        let keys: String = Address::new(address).parts().filter_map(|p| p.1).collect();
        let (name, key) = Address::new(within).parts().last().unwrap_or_default();
        let word = key.map_or(name, |key| key.trim_matches(['[', '"', ']']));
        [
            // The other objects of its module show where that went.
            Some(format!("{}{within}", moved.unwrap_or(module))),
            // Only modules changed.
            Some(format!("{keys}{name}")),
            Some(within.to_owned()),
            // A resource with instances was renamed.
            Some(keys).filter(|keys| !keys.is_empty()),
            // Names became keys, or keys names.
            Some(word.to_owned()),
        ]
    };
    let old = Vec::from_iter(old.iter().map(|address| labels(address, true)));
    let new = Vec::from_iter(new.iter().map(|address| labels(address, false)));
    let rules = old.first().filter(|_| old.len() == new.len())?.len();
    (0..rules).find_map(|rule| {
        let mut free: HashMap<_, _> = new.iter().map(|all| &all[rule]).zip(0..).collect();
        free.remove(&None);
        old.iter().map(|all| free.remove(&all[rule])).collect()
    })
}

/// An address as its modules, with the last dot, and the rest.
fn split(address: &str) -> (&str, &str) {
    let key = Address::new(address).parts().last().and_then(|part| part.1);
    let length = Address::new(address).resource().len() + key.map_or(0, str::len);
    (address.split_at_checked(address.len().saturating_sub(length))).unwrap_or(("", address))
}
