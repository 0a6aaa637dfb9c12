//! What the root module declares about its variables and its plans, and what variables files give.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde_json::Value;

use super::file::is_configuration_file;
use super::json_syntax::members;
use super::secret_flow::SecretFlow;
use super::secret_names::parts_named_like_secrets;
use super::syntax::{self, BlockBody, Expr, Kind};
use crate::plan::scalars;

#[derive(Debug, Default)]
pub struct RootModule {
    variables: BTreeMap<String, Variable>,
    pub encrypts_plans: bool,
    /// An override file may give a second one.
    pub backends: Vec<BackendBlock>,
    has_unread_file: bool,
    directory: PathBuf,
    /// Where secrets come from. Finding out takes every module, so it waits until someone asks.
    flow: OnceLock<SecretFlow>,
}

/// A `backend` block, or a `cloud` block as one of that kind.
#[derive(Debug, Clone)]
pub struct BackendBlock {
    pub kind: String,
    /// The names of those that it gives a value. An empty string only holds a place.
    pub settings: Vec<String>,
}

#[derive(Debug, Default)]
struct Variable {
    is_ephemeral: bool,
    default: Option<Value>,
}

impl RootModule {
    /// Reads the module's declarations. A file that does not parse is left out, and is the engine's
    /// to complain about.
    pub fn read(directory: &Path) -> Self {
        let mut module = Self {
            directory: directory.to_owned(),
            ..Self::default()
        };
        let entries = std::fs::read_dir(directory).into_iter().flatten().flatten();
        for entry in entries.filter(|e| is_configuration_file(&e.file_name().to_string_lossy())) {
            match parse(&entry.path()) {
                Some(ParsedFile::Native(body, text)) => module.add_native(&body, &text),
                Some(ParsedFile::Json(json)) => module.add_json(&json),
                None => module.has_unread_file = true,
            }
        }
        module
    }

    /// Whether some of the variable is marked as sensitive, here or wherever it is passed to.
    pub fn is_sensitive(&self, name: &str) -> bool {
        self.secret_keys(name).next().is_some()
    }

    /// The parts of a value for this variable that must not be shown.
    pub fn secret_parts<'v>(&self, name: &str, value: &'v Value) -> Vec<&'v Value> {
        let marked = self.secret_keys(name).flat_map(|keys| under(value, keys));
        let named = parts_named_like_secrets(name, value);
        marked.chain(named).collect()
    }

    /// What the configuration itself spells out and marks as sensitive.
    pub fn secret_literals(&self) -> &[String] {
        &self.flow().literals
    }

    pub fn defaults(&self) -> impl Iterator<Item = (String, Value)> {
        let variables = self.variables.iter();
        variables.filter_map(|(name, variable)| Some((name.clone(), variable.default.clone()?)))
    }

    fn secret_keys(&self, name: &str) -> impl Iterator<Item = &[String]> {
        let may_be_marked = self.has_unread_file && !self.variables.contains_key(name);
        let flows = (self.flow().variables.iter()).filter(move |(own, _)| own == name);
        (flows.map(|(_, keys)| &keys[..])).chain(may_be_marked.then_some(&[][..]))
    }

    fn flow(&self) -> &SecretFlow {
        self.flow.get_or_init(|| SecretFlow::read(&self.directory))
    }

    pub fn declares(&self, name: &str) -> bool {
        self.variables.contains_key(name)
    }

    pub fn required_ephemeral_variables(&self) -> impl Iterator<Item = &String> {
        let all = self.variables.iter();
        all.filter_map(|(name, v)| (v.is_ephemeral && v.default.is_none()).then_some(name))
    }

    fn add_native(&mut self, body: &BlockBody, text: &str) {
        for block in body.blocks_of("variable") {
            if let Some(name) = block.labels.first() {
                self.declare(name, |key| Some(value_of(block.body.attribute(key)?, text)));
            }
        }
        let inner = body.blocks_of("terraform").flat_map(|b| &b.body.blocks);
        for block in inner.filter(|block| matches!(&*block.kind, "backend" | "cloud")) {
            let given = (block.body.attributes.iter()).filter(|(_, v)| v.as_str() != Some(""));
            self.backends.push(BackendBlock {
                kind: block.labels.first().unwrap_or(&block.kind).clone(),
                settings: given.map(|(name, _)| name.clone()).collect(),
            });
        }
        let settings = body.blocks_of("terraform");
        let encryption = settings.flat_map(|block| block.body.blocks_of("encryption"));
        self.encrypts_plans |= encryption.flat_map(|b| b.body.blocks_of("plan")).count() > 0;
    }

    fn add_json(&mut self, json: &Value) {
        for (name, body) in json["variable"].as_object().into_iter().flatten() {
            self.declare(name, |key| body.get(key).cloned());
        }
        for (name, content) in members(&json["terraform"]) {
            let blocks = match name.as_str() {
                "backend" => members(content).collect(),
                "cloud" => vec![(name, content)],
                _ => continue,
            };
            for (kind, body) in blocks {
                let given = members(body).filter(|(_, value)| *value != "");
                self.backends.push(BackendBlock {
                    kind: kind.clone(),
                    settings: given.map(|(name, _)| name.clone()).collect(),
                });
            }
        }
        self.encrypts_plans |= !json["terraform"]["encryption"]["plan"].is_null();
    }

    fn declare(&mut self, name: &str, setting: impl Fn(&'static str) -> Option<Value>) {
        let variable = self.variables.entry(name.to_owned()).or_default();
        variable.is_ephemeral |= setting("ephemeral").is_some_and(|value| value != false);
        variable.default = setting("default").or(variable.default.take());
    }
}

/// What lies under these keys, with any other keys and indexes between them.
fn under<'v>(value: &'v Value, keys: &[String]) -> Vec<&'v Value> {
    match (keys.split_first(), value) {
        (None, _) => vec![value],
        // A string may be a document that the configuration decodes.
        (_, Value::String(text)) if text.trim_start().starts_with('{') => vec![value],
        (_, Value::Array(items)) => items.iter().flat_map(|item| under(item, keys)).collect(),
        (Some((first, rest)), Value::Object(members)) => (members.iter())
            .flat_map(|(key, member)| under(member, if key == first { rest } else { keys }))
            .collect(),
        _ => Vec::new(),
    }
}

/// Each name that a variables file assigns, with its value.
pub fn read_values(path: &Path) -> Vec<(String, Value)> {
    match parse(path) {
        Some(ParsedFile::Native(body, text)) => (body.attributes.iter())
            .map(|(name, expr)| (name.clone(), value_of(expr, &text)))
            .collect(),
        Some(ParsedFile::Json(Value::Object(members))) => members.into_iter().collect(),
        _ => Vec::new(),
    }
}

/// The value of a `-var` or a `TF_VAR_*`, whose text may spell a list or an object.
pub fn value_of_flag(text: &str) -> Value {
    let collection = Some(text.trim()).filter(|code| code.starts_with(['[', '{']));
    let parsed = collection.and_then(|code| Some(value_of(&syntax::parse_expression(code)?, code)));
    parsed.unwrap_or(text.into())
}

/// The value of an expression in `text`, with numbers as strings. An expression that is not plain
/// data becomes a list of the strings and numbers in it.
fn value_of(expr: &Expr, text: &str) -> Value {
    let name = |key: &Expr| Some(key.as_str().or(text.get(key.span.clone()))?.to_owned());
    let literals = |expr: &Expr| match &expr.kind {
        Kind::Scalar(value) => scalars(value),
        _ => Vec::new(),
    };
    match &expr.kind {
        Kind::Scalar(value) if value.is_boolean() => value.clone(),
        Kind::List(items) => items.iter().map(|item| value_of(item, text)).collect(),
        Kind::Object(members) => (members.iter())
            .map(|(key, member)| (name(key).unwrap_or_default(), value_of(member, text)))
            .collect(),
        _ => match &Vec::from_iter(expr.descendants().flat_map(literals))[..] {
            [only] => only.as_str().into(),
            all => all.into(),
        },
    }
}

/// A file of values or declarations. JSON is kept as it is, since its strings are no templates.
enum ParsedFile {
    Native(BlockBody, String),
    Json(Value),
}

fn parse(path: &Path) -> Option<ParsedFile> {
    let text = std::fs::read_to_string(path).ok()?;
    let text = text.trim_start_matches('\u{feff}');
    Some(match path.extension().is_some_and(|end| end == "json") {
        true => ParsedFile::Json(serde_json::from_str(text).ok()?),
        false => ParsedFile::Native(syntax::parse(text)?, text.to_owned()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::testing::folder_with;

    #[test]
    fn variables_and_encryption_are_read_from_both_syntaxes() {
        let native = "variable \"a\" { ephemeral = true }\nvariable \"b\" { sensitive = false }\n\
                      terraform {\n encryption {\n plan {}\n }\n}\n";
        let json = r#"{"variable": {"c": {"ephemeral": true, "default": false}}}"#;
        let folder = folder_with(&[("main.tofu", native), ("more.tf.json", json)]);
        let module = RootModule::read(folder.path());
        assert_eq!(Vec::from_iter(module.required_ephemeral_variables()), ["a"]);
        assert!(module.is_sensitive("c") && !module.is_sensitive("b"));
        assert!(module.encrypts_plans);
    }

    #[test]
    fn a_variable_is_secret_where_it_ends_up_as_one() {
        let root = r#"
            locals { passed = trimspace(var.into_module) }
            module "m" {
              source = "./m"
              login  = local.passed
              region = var.region
              bundle = { a = var.only_member, b = var.region, c = "spelt-out" }
            }
            provider "p" { api_token = var.into_provider }
            resource "local_sensitive_file" "f" {
              for_each = var.files
              filename = each.value.path
              content  = each.value.body
            }
            resource "t" "n" {
              key      = var.object_key
              input    = sensitive(var.wrapped)
              password = "${var.region}-x"
            }"#;
        let module = r#"
            variable "region" {}
            variable "login" {
              sensitive = true
              default   = "fallback"
            }
            variable "bundle" { sensitive = true }"#;
        let manifest = r#"{"Modules": [{"Key": "m", "Dir": "m"}]}"#;
        let folder = folder_with(&[
            ("main.tf", root),
            ("m/main.tf", module),
            (".terraform/modules/modules.json", manifest),
        ]);
        let root = RootModule::read(folder.path());
        for name in ["into_module", "only_member", "into_provider", "wrapped"] {
            assert!(root.is_sensitive(name), "{name}");
        }
        assert!(!root.is_sensitive("region") && !root.is_sensitive("object_key"));
        assert_eq!(root.secret_literals(), ["fallback", "spelt-out"]);
        let files = value_of_flag(r#"{ a = { path = "p", "body" = "b", password = 12 } }"#);
        assert_eq!(root.secret_parts("files", &files), ["b", "12"]);
    }
}
