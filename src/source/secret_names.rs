//! Names that say that their value is a secret. Only whole words count.

use serde_json::Value;

const WORDS: &str = "pass pw pwd passcode credential cred psk pat dsn pin authorization";
/// These count at the end of a longer word too, as in `dbpassword`.
const ENDINGS: &str = "password passwd passphrase secret token apikey accesskey secretkey \
                       privatekey authkey dbpass connectionstring connstr";
const SECRET_KEYS: &str = "api app access account admin auth client customer deploy encryption \
                           hmac licence license master private secret shared signing";
const PUBLIC_KEYS: &str = "public pub partition sort hash range tag label object state tfstate s3 \
                           bucket kms cache project foreign topology";
const FORMS: &str = "pem material data base64 b64 value json content header string str";
/// A name that starts so is that of a switch or a limit.
const SWITCHES: &str = "allow create disable enable generate has http is manage max min num require \
                        rotate use";
/// A name that ends so is about a secret, and holds none.
const DESCRIPTIONS: &str = "age algorithm arn count day description dir duration enabled endpoint \
                            expiration expiry file filename hour id label length lifetime limit \
                            location method minute mode mount name namespace path policy prefix \
                            region required role rotation scope second size suffix tag timeout \
                            ttl type validity version";

/// Whether a variable of this name is likely to hold a secret.
pub fn is_named_like_a_secret(name: &str) -> bool {
    let words = words(name);
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    match words[..] {
        [first, _, ..] if is_in(SWITCHES, first) => false,
        _ if names_a_credential(name) => true,
        [.., kind, "key"] => !is_in(PUBLIC_KEYS, kind),
        [.., "key" | "auth"] => true,
        // Vault's AppRole calls its password so.
        ["secret", "id"] | ["vault", "secret", "id"] | [.., "approle" | "role", "secret", "id"] => {
            true
        }
        _ => false,
    }
}

/// The stricter test, for arguments, where `key` mostly names a tag, an object or a state.
pub fn names_a_credential(name: &str) -> bool {
    let words = words(name);
    let is_secret =
        |word: &String| is_in(WORDS, word) || ENDINGS.split(' ').any(|end| word.ends_with(end));
    let is_secret_pair = |pair: &[String]| match (pair[0].as_str(), pair[1].as_str()) {
        (kind, "key") => is_in(SECRET_KEYS, kind),
        ("key" | "auth" | "conn" | "connection", form) => is_in(FORMS, form),
        _ => false,
    };
    let is_about_one = match &words[..] {
        [first, .., last] => is_in(SWITCHES, first) || is_in(DESCRIPTIONS, last),
        _ => false,
    };
    let is_public = words.iter().any(|word| word == "public");
    !is_about_one
        && (words.iter().any(is_secret) || !is_public && words.windows(2).any(is_secret_pair))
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
    let plural = word.strip_suffix('s');
    (list.split(' ')).any(|each| each == word || Some(each) == plural)
}

/// In lower case and without numbering, from `snake_case`, `kebab-case` or `camelCase`.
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
    let plain = |word: &str| match word {
        "s3" | "b64" | "base64" => word.to_owned(),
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
                      vault_secret_id";
        let ordinary = "key_name author bypass connection_limit private_subnets passenger keyspace \
                        kms_key_id public_key public_key_pem partition_key secret_name token_ttl \
                        password_length create_secret max_tokens auth_mode key_vault tokenizer \
                        private_key_path monkey env";
        for name in secret.split(' ') {
            assert!(is_named_like_a_secret(name), "{name}");
        }
        for name in ordinary.split(' ') {
            assert!(!is_named_like_a_secret(name), "{name}");
        }
        assert!(names_a_credential("secret_key") && !names_a_credential("key"));
    }
}
