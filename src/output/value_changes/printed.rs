//! What the printed block of one change says for certain.

use std::collections::BTreeSet;

use serde_json::Value;

use super::tree::{self, Body, Mark, Node};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct PrintedValues {
    /// The top-level attributes and blocks that change.
    pub changed: BTreeSet<String>,
    /// The strings, numbers and bools among them, outside lists, blocks and JSON documents. The
    /// engine hides parts of those, and the rest cannot be matched with plan JSON.
    pub scalars: Vec<PrintedValue>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct PrintedValue {
    pub keys: Vec<String>,
    pub before: Value,
    pub after: Value,
}

impl PrintedValues {
    pub fn parse(body: &str) -> Self {
        let nodes = tree::parse(body);
        let changed = nodes.iter().filter(|node| node.mark != Mark::Kept);
        let mut printed = Self {
            changed: changed.filter_map(|node| node.key.clone()).collect(),
            scalars: Vec::new(),
        };
        printed.add_scalars(&[], &nodes);
        printed
    }

    fn add_scalars(&mut self, parent: &[String], nodes: &[Node]) {
        for node in nodes {
            let Some(key) = &node.key else { continue };
            let keys = [parent, std::slice::from_ref(key)].concat();
            let (before, after) = match (node.mark, &node.body) {
                (Mark::Added | Mark::Updated, Body::Object(members)) => {
                    self.add_scalars(&keys, members);
                    continue;
                }
                (Mark::Added, Body::Plain(value)) => (Value::Null, value.clone()),
                (Mark::Removed, Body::Plain(value)) => (value.clone(), Value::Null),
                (Mark::Updated, Body::Changed(old, new)) => (old.clone(), new.clone()),
                (Mark::Added, Body::Heredoc { new, .. }) => (Value::Null, new.as_str().into()),
                (Mark::Updated, Body::Heredoc { old, new }) => {
                    (old.as_str().into(), new.as_str().into())
                }
                _ => continue,
            };
            let is_scalar = |value: &Value| !value.is_array() && !value.is_object();
            if is_scalar(&before) && is_scalar(&after) {
                self.scalars.push(PrintedValue {
                    keys,
                    before,
                    after,
                });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_and_unknown_values_are_named_but_not_given() {
        let printed = PrintedValues::parse(
            r#"      ~ arn      = "a" -> (known after apply)
        id       = "i"
      ~ password = (sensitive value)
      ~ tags     = {
          ~ "Env" = "dev" -> "prod"
            # (1 unchanged element hidden)
        }
      ~ rule {
          ~ port = 1 -> 2
        }
"#,
        );
        let changed: Vec<_> = printed.changed.iter().collect();
        assert_eq!(changed, ["arn", "password", "rule", "tags"]);
        let tag = PrintedValue {
            keys: vec!["tags".to_owned(), "Env".to_owned()],
            before: "dev".into(),
            after: "prod".into(),
        };
        assert_eq!(printed.scalars, [tag]);
    }
}
