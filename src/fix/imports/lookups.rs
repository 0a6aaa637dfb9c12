//! Ids that the service made up, found by the provider's own data sources in a trial plan.

use std::collections::HashMap;

use anyhow::Result;

use crate::catalog::{TypeFacts, provider_key};
use crate::fix::trials::Trials;
use crate::model::{Address, Diagnostic};
use crate::perpetual::SourceRemedy;
use crate::plan::{Change, Plan, Segment};
use crate::source::{SourceFile, Splice, spell};

/// The blocks that read the object which one create ran into. They exist only in the mirror.
struct IdLookup {
    address: String,
    /// The name of its blocks.
    name: String,
    blocks: String,
}

/// The id of each of these creates' objects that a data source finds. It costs no plan if no type
/// has one.
pub async fn find<'a>(
    trials: &mut Trials<'a>,
    addresses: &[&str],
    file: &'a SourceFile,
) -> Result<HashMap<String, String>> {
    let types = trials.diagnostician.catalog.types();
    let creates = (trials.plan.pending()).filter(|change| addresses.contains(&&*change.address));
    let mut lookups: Vec<_> = (creates.enumerate())
        .filter_map(|(number, create)| IdLookup::of(create, number, &trials.plan, types))
        .collect();
    // A plan with targets would leave the blocks out.
    while !lookups.is_empty() && !trials.fixer.selection.has_targets() {
        let blocks: String = lookups.iter().map(|lookup| &*lookup.blocks).collect();
        let edit = SourceRemedy {
            title: "look up ids".to_owned(),
            splices: Splice::appending(file, "", &blocks),
            keeps_meaning: true,
            shared: None,
        };
        let errors = match trials.plan_with(&[edit]).await? {
            Ok(plan) => return Ok(lookups.iter().filter_map(|l| l.id(&plan, types)).collect()),
            Err(failed) => failed.0.diagnostics,
        };
        let count = lookups.len();
        lookups.retain(|lookup| !errors.iter().any(|error| lookup.caused(error)));
        if lookups.len() == count {
            break;
        }
    }
    Ok(HashMap::new())
}

impl IdLookup {
    /// The blocks are in the root module, so they cannot use a provider that another configures.
    fn of(create: &Change, number: usize, plan: &Plan, types: &TypeFacts) -> Option<Self> {
        let kind = Address::new(&create.address).resource_type()?;
        let arguments = types.lookup_arguments(kind, create.values.as_ref()?.after())?;
        let provider = provider_key(plan, &create.address).filter(|key| !key.contains(':'))?;
        let arguments: String = (arguments.iter())
            .map(|(name, value)| format!("  {name} = {}\n", spell(value)))
            .collect();
        let name = format!("tfw_lookup_{number}");
        // A plan lists the values of a new resource, and not those of a data source.
        let blocks = format!(
            "data \"{kind}\" \"{name}\" {{\n  provider = {provider}\n{arguments}}}\n\
             resource \"terraform_data\" \"{name}\" {{\n  input = data.{kind}.{name}\n}}\n"
        );
        Some(Self {
            address: create.address.clone(),
            name,
            blocks,
        })
    }

    fn caused(&self, error: &Diagnostic) -> bool {
        (error.type_and_name()).is_some_and(|(_, name)| name == self.name)
    }

    /// The create's address, and the id of what the plan found for it.
    fn id(&self, plan: &Plan, types: &TypeFacts) -> Option<(String, String)> {
        let holder = format!("terraform_data.{}", self.name);
        let holder = plan.pending().find(|change| change.address == holder)?;
        let found = (holder.values.as_ref()?.after()).child(&Segment::Key("input".to_owned()));
        let id = types.id_of_found(Address::new(&self.address).resource_type()?, found)?;
        Some((self.address.clone(), id))
    }
}
