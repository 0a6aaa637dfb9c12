//! Names that say that their value is a secret. Only whole words count.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde_json::Value;

/// The lists of words, by name.
static LISTS: LazyLock<HashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let lines = include_str!("../../patterns/words/secret-names.txt").lines();
    let entries = lines.filter(|line| !line.starts_with('#'));
    let mut lists = HashMap::<_, Vec<_>>::new();
    for (name, words) in entries.filter_map(|line| line.split_once(": ")) {
        lists.entry(name).or_default().extend(words.split(' '));
    }
    lists
});

/// Whether a variable of this name is likely to hold a secret.
pub fn is_named_like_a_secret(name: &str) -> bool {
    let words = words(name);
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let is_exception = |listed: &&str| match listed.strip_prefix('*') {
        Some(end) => format!("_{}", words.join("_")).ends_with(end),
        None => words.join("_") == *listed,
    };
    match words[..] {
        [first, _, ..] if is_in("switch", first) => false,
        _ if names_a_credential(name) => true,
        [.., kind, "key"] => !is_in("public-key", kind),
        [.., "key" | "auth"] => true,
        _ => LISTS["exception"].iter().any(is_exception),
    }
}

/// Whether an argument of a resource type, such as a secret store's `value`, takes the secret.
pub fn is_payload(resource_type: &str, argument: &str) -> bool {
    let is_store = |word| LISTS["store"].contains(&word);
    resource_type.split('_').any(is_store) && LISTS["payload"].contains(&argument)
}

/// Whether an attribute of a resource type holds a secret, by their names alone.
pub fn holds_a_secret(resource_type: &str, attribute: &str) -> bool {
    names_a_credential(attribute)
        || is_payload(resource_type, attribute)
        || LISTS["generated"].contains(&attribute) && names_a_credential(resource_type)
}

/// Whether an argument of this name holds a credential. This is stricter than the test for
/// variables, since `key` mostly names a tag, an object or a state there.
pub fn names_a_credential(name: &str) -> bool {
    let words = words(name);
    let is_secret = |word: &String| {
        is_in("credential", word) || LISTS["ending"].iter().any(|end| word.ends_with(end))
    };
    let is_secret_pair = |pair: &[String]| match (pair[0].as_str(), pair[1].as_str()) {
        (kind, "key") => is_in("secret-key", kind),
        ("key" | "auth" | "conn" | "connection", form) => is_in("form", form),
        _ => false,
    };
    let is_public = words.iter().any(|word| word == "public");
    match &words[..] {
        // Such a name is about a credential, and holds none.
        [first, .., last] if is_in("switch", first) || is_in("description", last) => false,
        _ => words.iter().any(is_secret) || !is_public && words.windows(2).any(is_secret_pair),
    }
}

/// The parts of a variable's value that its name, or a key inside it, gives away as secret.
pub fn parts_named_like_secrets<'a>(name: &str, value: &'a Value) -> Vec<&'a Value> {
    fn inside(value: &Value) -> Vec<&Value> {
        match value {
            Value::Array(items) => items.iter().flat_map(inside).collect(),
            Value::Object(members) => (members.iter())
                .flat_map(|(key, member)| match names_a_credential(key) {
                    true => vec![member],
                    false => inside(member),
                })
                .collect(),
            _ => Vec::new(),
        }
    }
    match is_named_like_a_secret(name) {
        true => vec![value],
        false => inside(value),
    }
}

fn is_in(list: &str, word: &str) -> bool {
    let singular = word.strip_suffix('s');
    (LISTS[list].iter()).any(|&each| each == word || Some(each) == singular)
}

/// The words of a name in `snake_case`, `kebab-case` or `camelCase`, in lower case and without
/// numbering.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_lower_case = false;
    for c in name.chars() {
        if follows_lower_case && c.is_uppercase() {
            spaced.push(' ');
        }
        follows_lower_case = c.is_lowercase() || c.is_numeric();
        spaced.extend(c.to_lowercase());
    }
    let is_listed = |word: &str| LISTS.values().any(|list| list.contains(&word));
    let plain = |word: &str| match word {
        // A listed word keeps its digits, as `base64` does.
        _ if word.ends_with(char::is_numeric) && is_listed(word) => word.to_owned(),
        "keys" | "secrets" | "tokens" | "passwords" => word.trim_end_matches('s').to_owned(),
        _ => word.trim_end_matches(char::is_numeric).to_owned(),
    };
    let all = spaced.split(|c: char| !c.is_alphanumeric()).map(plain);
    all.filter(|word| !word.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_words_decide() {
        let secret = "password db_pass DB_PASSWORD2 dbPassword adminpassword db-pw api_key key \
                      api_key_prod datadog_key private_key_pem githubToken tokens client_secret \
                      secret_value credentials basic_auth auth_header connection_string conn_str \
                      vault_secret_id ci_role_secret_id key_b64";
        let ordinary = "key_name author bypass connection_limit private_subnets passenger keyspace \
                        kms_key_id public_key public_key_pem partition_key secret_name token_ttl \
                        password_length create_secret max_tokens auth_mode key_vault tokenizer \
                        private_key_path monkey env db_secret_id s3_key";
        for name in secret.split(' ') {
            assert!(is_named_like_a_secret(name), "{name}");
        }
        for name in ordinary.split(' ') {
            assert!(!is_named_like_a_secret(name), "{name}");
        }
        assert!(names_a_credential("secret_key") && !names_a_credential("key"));
    }
}
