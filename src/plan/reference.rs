//! References to resources, and the instances that they stand for.

use std::collections::HashMap;

use super::{Segment, parse_path};

/// One name of an address, with the instance key that follows it.
pub type AddressStep = (String, Option<Segment>);

/// A resource or a module call, from the root module. A missing key stands for every instance.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Reference(pub Vec<AddressStep>);

/// The addresses of a plan and its states, for looking up references.
#[derive(Debug, Default)]
pub struct Addresses<'a> {
    exact: HashMap<Vec<AddressStep>, &'a str>,
    by_names: HashMap<Vec<String>, Vec<(Vec<AddressStep>, &'a str)>>,
}

impl Reference {
    pub fn is_data_source(&self) -> bool {
        is_data_source(&self.0)
    }
}

impl<'a> Addresses<'a> {
    pub fn new(addresses: impl IntoIterator<Item = &'a str>) -> Self {
        let mut index = Self::default();
        for address in addresses {
            let steps = address_steps(address);
            if index.exact.insert(steps.clone(), address).is_none() {
                let instances = index.by_names.entry(names(&steps)).or_default();
                instances.push((steps, address));
            }
        }
        index
    }

    /// Sorted.
    pub fn matching(&self, Reference(wanted): &Reference) -> Vec<&'a str> {
        if let Some(address) = self.exact.get(wanted) {
            return vec![address];
        }
        let candidates: Vec<_> = match &wanted[..] {
            [.., (word, _), _] if word == "module" => self.by_names.values().flatten().collect(),
            _ => (self.by_names.get(&names(wanted)).into_iter().flatten()).collect(),
        };
        let agrees = |(wanted, step): (&AddressStep, &AddressStep)| {
            wanted.0 == step.0 && (wanted.1.is_none() || wanted.1 == step.1)
        };
        let mut found: Vec<_> = (candidates.into_iter())
            .filter(|(steps, _)| steps.len() >= wanted.len())
            .filter(|(steps, _)| wanted.iter().zip(steps).all(agrees))
            .map(|(_, address)| *address)
            .collect();
        found.sort_unstable();
        found
    }
}

fn names(steps: &[AddressStep]) -> Vec<String> {
    steps.iter().map(|(name, _)| name.clone()).collect()
}

fn is_data_source(mut steps: &[AddressStep]) -> bool {
    while let [(word, _), _, rest @ ..] = steps
        && word == "module"
    {
        steps = rest;
    }
    matches!(steps, [(word, _), _, _] if word == "data")
}

pub fn is_data_address(address: &str) -> bool {
    is_data_source(&address_steps(address))
}

/// Such as `aws_lb`.
pub fn resource_type(address: &str) -> String {
    let mut steps = address_steps(address).into_iter();
    steps.nth_back(1).map_or_else(String::new, |(name, _)| name)
}

pub fn address_steps(address: &str) -> Vec<AddressStep> {
    let mut steps = Vec::new();
    let mut rest = address;
    while !rest.is_empty() {
        let (name, tail) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
        let key = (tail.starts_with('[')).then(|| parse_path(tail).into_iter().next());
        steps.push((name.to_owned(), key.flatten()));
        let quoted = tail.strip_prefix('[').filter(|key| key.starts_with('"'));
        let tail = quoted.map_or(tail, |key| {
            let mut strings = serde_json::Deserializer::from_str(key).into_iter::<String>();
            let end = strings.next().map(|_| strings.byte_offset());
            end.and_then(|end| key.get(end..)).unwrap_or_default()
        });
        rest = tail.split_once('.').map_or("", |(_, next)| next);
    }
    steps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reference_finds_its_instances_and_no_namesakes() {
        let all = [
            r#"module.a["x.y"].t.n[0]"#,
            r#"module.a["x.y"].t.n[1]"#,
            r#"module.a["z"].data.t.n"#,
            "t.n",
        ];
        let addresses = Addresses::new(all);
        let matching = |text| addresses.matching(&Reference(address_steps(text)));
        assert_eq!(matching("module.a.t.n"), all[..2]);
        assert_eq!(matching("module.a.t.n[1]"), [all[1]]);
        assert_eq!(matching("module.a"), all[..3]);
        assert_eq!(matching("t.n"), ["t.n"]);
        assert!(matching("data.t.n").is_empty());
    }
}
