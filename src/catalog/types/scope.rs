//! The parts of an id that its object's arguments do not give, such as the account. They are read from
//! what surrounds the object in a plan, so they cost no call.

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use crate::model::{Action, Address};
use crate::plan::{Change, Plan, Segment, Side};

/// So many objects of one provider say all that more of them would.
const MOST_SIBLINGS: usize = 50;
const MOST_VALUES: usize = 2;

/// An expression whose first group is the value. With no group, its own text is the last resort.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct ScopeSource(Regex);

/// Lines such as `provider.region: eu-west-1`, which hold nothing that is marked sensitive.
pub struct Clues(Vec<String>);

impl TryFrom<String> for ScopeSource {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let mistake = |_| format!("{text:?} is not a regular expression");
        Regex::new(&text).map(Self).map_err(mistake)
    }
}

impl Clues {
    pub fn about(create: &Change, plan: &Plan, error: &str) -> Self {
        let words = Vec::from_iter(error.split_whitespace());
        let mut clues = Self(vec![format!("error: {}", words.join(" "))]);
        if let Some(values) = &create.values {
            clues.add_values("planned", values.after());
        }
        // Another configuration of the same provider may be for another account.
        let Some(key) = provider_key(plan, &create.address) else {
            return clues;
        };
        let provider = &plan.configuration["provider_config"][key];
        let variables = provider["module_address"].is_null().then_some(plan);
        clues.add_settings("provider", &provider["expressions"], variables);
        let siblings = (plan.changes.iter())
            .filter(|other| other.action != Action::Create)
            .filter(|other| provider_key(plan, &other.address) == Some(key))
            .filter_map(|other| other.values.as_ref());
        for values in siblings.take(MOST_SIBLINGS) {
            clues.add_values("sibling", values.before());
        }
        clues
    }

    /// The different values that these sources find, in their order.
    pub fn values<'a>(&'a self, sources: &[&'a ScopeSource]) -> Vec<&'a str> {
        let mut found = Vec::new();
        for ScopeSource(expression) in sources {
            if expression.captures_len() == 1 && found.is_empty() {
                found.push(expression.as_str());
            }
            let groups = (self.0.iter()).filter_map(|line| expression.captures(line)?.get(1));
            for value in groups.map(|group| group.as_str()) {
                if found.len() < MOST_VALUES && !found.contains(&value) {
                    found.push(value);
                }
            }
        }
        found
    }

    fn add_values(&mut self, path: &str, side: Side) {
        match side.value {
            _ if side.is_sensitive() => {}
            Value::String(text) => self.0.push(format!("{path}: {text}")),
            Value::Array(items) => (0..items.len())
                .for_each(|index| self.add_values(path, side.child(&Segment::Index(index)))),
            Value::Object(members) => members.keys().for_each(|name| {
                let member = side.child(&Segment::Key(name.clone()));
                self.add_values(&format!("{path}.{name}"), member);
            }),
            _ => {}
        }
    }

    /// Adds the settings that are constants, or that refer to one of the plan's open variables.
    fn add_settings(&mut self, path: &str, expression: &Value, plan: Option<&Plan>) {
        let variable = || {
            let name = expression["references"][0].as_str()?.strip_prefix("var.")?;
            let declared = &plan?.configuration["root_module"]["variables"][name];
            (plan?.variables.get(name)).filter(|_| declared["sensitive"] != true)
        };
        if let Some(value) = expression.get("constant_value").or_else(variable) {
            return self.add_values(path, Side::plain(value));
        }
        for block in expression.as_array().into_iter().flatten() {
            self.add_settings(path, block, plan);
        }
        for (name, setting) in expression.as_object().into_iter().flatten() {
            self.add_settings(&format!("{path}.{name}"), setting, plan);
        }
    }
}

/// The plan's name for the provider configuration that manages this object.
pub fn provider_key<'a>(plan: &'a Plan, address: &str) -> Option<&'a str> {
    block_of(plan, address)?["provider_config_key"].as_str()
}

/// What the plan says of the resource's block in the configuration.
pub fn block_of<'a>(plan: &'a Plan, address: &str) -> Option<&'a Value> {
    let address = Address::new(address);
    let mut module = &plan.configuration["root_module"];
    let mut names = address.parts().map(|(name, _)| name);
    while names.next() == Some("module") {
        module = &module["module_calls"][names.next()?]["module"];
    }
    let mut resources = module["resources"].as_array()?.iter();
    resources.find(|block| block["address"] == address.resource())
}
