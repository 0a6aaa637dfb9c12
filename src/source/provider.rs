//! Which provider a resource belongs to.

use super::modules::Configuration;
use super::syntax::{Expr, Kind};
use crate::model::Address;

impl Configuration {
    /// The provider's source as the resource's module requires it, such as `hashicorp/aws`.
    pub fn provider_of(&self, address: &str) -> Option<String> {
        let blocks = self.resource(address)?.blocks;
        let chosen = (blocks.iter()).find_map(|b| local_name(b.block.body.attribute("provider")?));
        let name = chosen.or(Address::new(address).resource_type()?.split('_').next())?;
        let settings = blocks.first()?.scope.module.blocks("terraform", &[]);
        let required = (settings.iter())
            .flat_map(|(_, block)| block.body.blocks_of("required_providers"))
            .find_map(|block| block.body.attribute(name));
        let mut members = required.into_iter().flat_map(Expr::members);
        let source = members.find(|(key, _)| key.as_str() == Some("source"));
        Some(match source.and_then(|(_, source)| source.as_str()) {
            Some(source) => source.to_lowercase(),
            None if name == "terraform" => "terraform.io/builtin/terraform".to_owned(),
            None => format!("hashicorp/{name}"),
        })
    }
}

/// The `aws` of `provider = aws.west`.
fn local_name(reference: &Expr) -> Option<&str> {
    match &reference.kind {
        Kind::Name(name) => Some(name),
        Kind::Access(base, _) => local_name(base),
        _ => reference.as_str()?.split('.').next(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::testing::folder_with;

    #[test]
    fn a_provider_is_the_required_one_and_else_the_default() {
        let hcl = r#"
terraform {
  required_providers {
    grid = { source = "ThreeFoldTech/grid" }
  }
}
resource "grid_network" "a" {}
data "google_zone" "b" { provider = google-beta.west }
resource "terraform_data" "c" {}"#;
        let folder = folder_with(&[("main.tf", hcl)]);
        let configuration = Configuration::load(folder.path());
        for (address, source) in [
            ("grid_network.a", "threefoldtech/grid"),
            ("data.google_zone.b", "hashicorp/google-beta"),
            ("terraform_data.c", "terraform.io/builtin/terraform"),
        ] {
            assert_eq!(configuration.provider_of(address).unwrap(), source);
        }
    }
}
