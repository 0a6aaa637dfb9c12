//! The values that a plan marks as sensitive.

use serde_json::Value;

use super::Plan;

impl Plan {
    /// Marks every attribute sensitive where the plan does not say which are, as in Terraform 0.12
    /// and 0.13.
    pub fn mark_all_if_unmarked(&mut self) {
        for values in self.changes.iter_mut().filter_map(|c| c.values.as_mut()) {
            values.mark_all_if_unmarked();
        }
    }

    /// Every string and number under a sensitive mark or in a sensitive variable.
    pub fn sensitive_values(&self) -> impl Iterator<Item = String> {
        let declared = &self.configuration["root_module"]["variables"];
        let mut in_variables = Vec::new();
        for (name, value) in &self.variables {
            collect_marked(value, &declared[name]["sensitive"], &mut in_variables);
        }
        let changes = self.changes.iter().chain(&self.drift);
        let marked = changes.filter_map(|change| change.values.as_ref()?.if_sensitive());
        let in_objects = marked.flat_map(|values| {
            let mut found = Vec::new();
            collect_marked(&values.before, &values.before_sensitive, &mut found);
            collect_marked(&values.after, &values.after_sensitive, &mut found);
            found.sort_unstable();
            found.dedup();
            found
        });
        in_objects.chain(in_variables)
    }
}

fn collect_marked(value: &Value, mark: &Value, found: &mut Vec<String>) {
    match mark {
        Value::Bool(true) => found.extend(scalars(value)),
        Value::Object(marks) => {
            for (key, mark) in marks {
                collect_marked(&value[key], mark, found);
            }
        }
        Value::Array(marks) => {
            for (index, mark) in marks.iter().enumerate() {
                collect_marked(&value[index], mark, found);
            }
        }
        _ => {}
    }
}

/// Every string and number in a value.
pub fn scalars(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Number(number) => vec![number.to_string()],
        Value::Array(items) => items.iter().flat_map(scalars).collect(),
        Value::Object(items) => items.values().flat_map(scalars).collect(),
        Value::Null | Value::Bool(_) => Vec::new(),
    }
}
