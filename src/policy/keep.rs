//! Whether an object that this run left tainted is untainted and finished in place. The engine
//! taints on any error in a create, even one in the read that follows it.

use serde_json::Value;

use crate::catalog::{Finding, TypeFacts};
use crate::diagnose::{is_inconsistency, is_read_back};
use crate::model::Address;

/// An object whose create failed, and that is in the state.
#[derive(Debug, Clone, Copy)]
pub struct HalfMade<'a> {
    pub address: &'a str,
    /// Its attributes in the state, which may be few, and in the approved plan.
    pub values: [&'a Value; 2],
    pub prevents_destroy: bool,
    /// It has a provisioner, which only a create would run.
    pub owes_script: bool,
}

/// Whether nothing speaks against the object, and replacing it would do harm or cannot work.
/// `errors` are those of the attempt that made it.
pub fn must_be_kept(object: &HalfMade, errors: &[Finding], types: &TypeFacts) -> bool {
    let is_own = |error: &&Finding| error.address.as_deref() == Some(object.address);
    let own: Vec<_> = errors.iter().filter(is_own).collect();
    let kind = (Address::new(object.address).resource_type()).unwrap_or_default();
    let is_read =
        |e: &&Finding| is_read_back(e, types.is_ready_at_once(kind)) && !is_inconsistency(e);
    let is_sound = !own.is_empty() && own.iter().all(is_read);
    let is_irreplaceable = |values: &&Value| {
        !values.is_null()
            && (types.protection(kind, values).is_some() || types.holds_name(kind, values))
    };
    is_sound
        && !object.owes_script
        && (object.prevents_destroy || object.values.iter().any(is_irreplaceable))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::policy::curable::tests::transient;

    const READ: &str = "reading Secret (db) policy: operation error: GetResourcePolicy, Throttling";

    fn is_kept(address: &str, summaries: &[&str], values: Value, vary: fn(&mut HalfMade)) -> bool {
        let errors = summaries.iter().map(|summary| Finding {
            summary: summary.to_string(),
            ..transient(address)
        });
        let mut object = HalfMade {
            address,
            values: [&values, &Value::Null],
            prevents_destroy: false,
            owes_script: false,
        };
        vary(&mut object);
        must_be_kept(&object, &Vec::from_iter(errors), &TypeFacts::built_in())
    }

    #[test]
    fn only_what_must_not_be_replaced_and_is_owed_no_script_is_kept() {
        let (secret, plain) = ("aws_secretsmanager_secret.a", "acme_thing.a");
        let (protected, freed) = (
            json!({"deletion_protection": true}),
            json!({"recovery_window_in_days": 0}),
        );
        assert!(is_kept(secret, &[READ], json!({}), |_| {}));
        assert!(is_kept(plain, &[READ], protected, |_| {}));
        assert!(is_kept(plain, &[READ], json!({}), |o| o.prevents_destroy = true));
        assert!(!is_kept(plain, &[READ], json!({}), |_| {}));
        assert!(!is_kept(secret, &[READ], freed, |_| {}));
        assert!(!is_kept(secret, &[READ], json!({}), |o| o.owes_script = true));
    }

    #[test]
    fn a_read_during_a_wait_counts_only_where_nothing_is_still_being_built() {
        let poll = ["waiting for X (x) create: operation error X: DescribeX, StatusCode: 503"];
        let judge = |address| is_kept(address, &poll, json!({}), |o| o.prevents_destroy = true);
        assert!(judge("aws_secretsmanager_secret.a"));
        assert!(!judge("aws_db_instance.a"));
    }

    #[test]
    fn every_error_must_be_a_failed_read() {
        let judge = |errors: &[&str]| is_kept("aws_kms_key.a", errors, json!({}), |_| {});
        for read in [
            "listing tags for KMS Key (k): Throttling",
            "Error when reading or editing Bucket: googleapi: Error 503",
            "creating Vault (v): retrieving Vault (v): unexpected status 429",
            "could not get the new key: 502",
        ] {
            assert!(judge(&[read]), "{read}");
        }
        for other in [
            "setting Secret (db) policy: Throttling",
            "waiting for Key (k) create: reading status: Throttling",
            "creating Key: listener is not ready",
            r#"updating Key: Get "https://kms.test/k": EOF"#,
            "putting Key (k) policy: reading response: EOF",
        ] {
            assert!(!judge(&[other]) && !judge(&[READ, other]), "{other}");
        }
        assert!(!judge(&[]));
    }
}
