//! Follows whatever the configuration treats as a secret back to the root variables and the
//! literals that supply it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::folder::{Folder, Reference, attributes_in, module_folders};
use super::secret_names::names_a_credential;
use super::syntax::{Block, Expr, Kind};
use crate::plan::scalars;

/// Bounds a cycle of locals.
const DEEPEST: usize = 48;
/// Functions whose result gives their arguments away.
const CARRIERS: &str = "base64decode base64encode chomp coalesce concat jsondecode jsonencode \
                        merge nonsensitive sensitive tolist tomap toset tostring trimspace try \
                        urlencode yamlencode";
/// Where a resource of a type that is named for secrets takes one.
const PAYLOADS: &str = "content content_base64 data data_json plaintext_value value";

#[derive(Debug, Default)]
pub struct SecretFlow {
    /// Each root variable, with the keys that lead to its secret part. No key means all of it.
    pub variables: BTreeSet<(String, Vec<String>)>,
    pub literals: Vec<String>,
}

/// What is being followed.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Trail {
    /// The dotted key of the module that the expression is in.
    module: String,
    /// The keys that lead from the expression to the secret.
    keys: Vec<String>,
    /// The engine hides it. Otherwise a name is the only sign, which is too little for a literal.
    is_marked: bool,
    /// It is one member of a secret collection, beside which a name or a region often stands. So
    /// it counts only if nothing else reads it.
    is_member: bool,
}

struct Follower<'a> {
    modules: BTreeMap<&'a str, &'a Folder>,
    seen: HashSet<(*const Expr, Trail)>,
    depth: usize,
    found: SecretFlow,
}

impl SecretFlow {
    pub fn read(directory: &Path) -> Self {
        let paths = module_folders(directory);
        let distinct: BTreeSet<&PathBuf> = paths.values().collect();
        let folders: HashMap<_, _> = (distinct.into_iter())
            .map(|path| (path, Folder::read(path)))
            .collect();
        let modules: BTreeMap<_, _> = (paths.iter())
            .filter_map(|(key, path)| Some((key.as_str(), folders.get(path)?)))
            .collect();
        let mut follower = Follower {
            modules: modules.clone(),
            seen: HashSet::new(),
            depth: 0,
            found: Self::default(),
        };
        for (module, folder) in modules {
            (folder.blocks()).for_each(|block| follower.start_in(module, block));
        }
        follower.found
    }
}

impl Follower<'_> {
    fn start_in(&mut self, module: &str, block: &Block) {
        let trail = |is_marked, is_member| Trail {
            module: module.to_owned(),
            keys: Vec::new(),
            is_marked,
            is_member,
        };
        let is_on = |name| {
            let setting = block.body.attribute(name);
            setting.is_some_and(|expr| expr.literal() != Some(false.into()))
        };
        let label = block.labels.first().map_or("", String::as_str);
        let is_marked = is_on("sensitive") || is_on("ephemeral");
        if block.kind == "variable" && is_marked {
            return self.variable(label, trail(true, false));
        }
        let keeps_secrets =
            block.kind == "resource" && label.split('_').any(|w| w == "secret" || w == "sensitive");
        for (name, expr) in attributes_in(&block.body) {
            if block.kind == "output" && is_marked && name == "value" {
                self.follow(block, expr, trail(true, true));
            }
            if names_a_credential(name) || keeps_secrets && is_in(PAYLOADS, name) {
                self.follow(block, expr, trail(false, false));
            }
            let mut open = vec![expr];
            while let Some(expr) = open.pop() {
                open.extend(expr.children());
                match &expr.kind {
                    Kind::Call(name, _) if name == "sensitive" => {
                        self.follow(block, expr, trail(true, false));
                    }
                    Kind::Object(members) => (members.iter())
                        .filter(|(key, _)| key.as_str().is_some_and(names_a_credential))
                        .for_each(|(_, value)| self.follow(block, value, trail(false, false))),
                    _ => {}
                }
            }
        }
    }

    fn follow(&mut self, block: &Block, expr: &Expr, trail: Trail) {
        if self.depth < DEEPEST && self.seen.insert((expr, trail.clone())) {
            self.depth += 1;
            self.step(block, expr, trail);
            self.depth -= 1;
        }
    }

    fn step(&mut self, block: &Block, expr: &Expr, trail: Trail) {
        let inner = Trail {
            is_member: trail.is_member || trail.keys.is_empty(),
            ..trail.clone()
        };
        let mut all = |exprs: &[Expr], trail: &Trail| {
            (exprs.iter()).for_each(|expr| self.follow(block, expr, trail.clone()));
        };
        match &expr.kind {
            Kind::Scalar(value) if trail.is_marked && trail.keys.is_empty() => {
                self.found.literals.extend(scalars(value));
            }
            Kind::List(items) => all(items, &inner),
            Kind::Conditional(parts) => all(&parts[1..], &trail),
            Kind::Call(name, arguments) if is_in(CARRIERS, name) => all(arguments, &trail),
            Kind::Call(name, arguments) if name == "lookup" => {
                if let [collection, key, default @ ..] = &arguments[..] {
                    all(default, &trail);
                    self.follow(block, collection, trail.under(std::slice::from_ref(key)));
                }
            }
            Kind::Template(parts) | Kind::Heredoc(parts) => {
                let is_whole = parts.len() == 1;
                let inner = Trail {
                    is_marked: trail.is_marked && is_whole,
                    ..inner
                };
                all(parts, &inner);
            }
            Kind::Object(members) => {
                for (key, value) in members {
                    let mut inner = inner.clone();
                    if (inner.keys.first()).is_some_and(|first| key.as_str() == Some(first)) {
                        inner.keys.remove(0);
                    }
                    self.follow(block, value, inner);
                }
            }
            _ => {
                if let Some(reference) = Reference::of(expr) {
                    self.reference(block, reference, trail);
                }
            }
        }
    }

    fn reference(&mut self, block: &Block, reference: Reference, trail: Trail) -> Option<()> {
        let folder = *self.modules.get(trail.module.as_str())?;
        let (name, rest) = reference.steps.split_first()?;
        let (name, mut trail) = (name.as_str()?, trail.under(rest));
        if trail.is_member && folder.readers(reference.root, &reference.names()).len() > 1 {
            return None;
        }
        let definitions = match (reference.root, name) {
            ("var", _) => {
                self.variable(name, trail);
                return Some(());
            }
            ("local", _) => folder.attributes("locals", &[], name),
            ("each", "value") => vec![(block, block.body.attribute("for_each")?)],
            ("module", _) if !trail.keys.is_empty() => {
                let output = trail.keys.remove(0);
                trail.module = format!("{}.{name}", trail.module);
                trail.module = trail.module.trim_start_matches('.').to_owned();
                let callee = self.modules.get(trail.module.as_str())?;
                callee.attributes("output", &[&output], "value")
            }
            _ => return None,
        };
        for (block, expr) in definitions {
            self.follow(block, expr, trail.clone());
        }
        Some(())
    }

    fn variable(&mut self, name: &str, trail: Trail) {
        if trail.module.is_empty() {
            self.found.variables.insert((name.to_owned(), trail.keys));
            return;
        }
        let (caller, call) = (trail.module.rsplit_once('.')).unwrap_or(("", &trail.module));
        for (module, kind, label, attribute) in [
            (caller, "module", call, name),
            (&trail.module, "variable", name, "default"),
        ] {
            let folder = self.modules.get(module).copied().into_iter();
            for (block, expr) in folder.flat_map(|f| f.attributes(kind, &[label], attribute)) {
                let module = module.to_owned();
                let trail = trail.clone();
                self.follow(block, expr, Trail { module, ..trail });
            }
        }
    }
}

impl Trail {
    /// Indexes and computed keys are left out, and so stand for any element.
    fn under(mut self, steps: &[Expr]) -> Self {
        let keys = steps.iter().filter_map(Expr::as_str).map(str::to_owned);
        self.keys.splice(..0, keys);
        self
    }
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|each| each == word)
}
