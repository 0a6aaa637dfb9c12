//! Whether an error's own words lay a refusal on the create call itself. A pattern says only that
//! some request was refused, and a provider makes many for one create.

use super::vocabulary::{SIGNS, WORDS};
use crate::catalog::{Doubt, TypeFacts};

/// What stands in the place of an object's name.
const NAMED: &str = "_";

/// None if the error proves that the create was turned away. `text` is its summary and detail, and
/// `resource_type` is empty if it names none.
pub fn doubt(text: &str, resource_type: &str, types: &TypeFacts) -> Option<Doubt> {
    if SIGNS.before_create.is_match(text) {
        return None;
    }
    let text = SIGNS.harmless.replace_all(text, " ");
    let account = ProviderAccount::new(&text, resource_type);
    let is_throttle = SIGNS.throttle_code.is_match(&text);
    if follows_a_create(&text) || SIGNS.later_step.is_match(&text) {
        Some(Doubt::LaterStep)
    } else if SIGNS.earlier_try.is_match(&text) {
        Some(Doubt::EarlierTry)
    } else if account.shows_another_step() {
        Some(Doubt::LaterStep)
    } else if SIGNS.no_refusal.is_match(&text) || SIGNS.status_5xx.is_match(&text) && !is_throttle {
        Some(Doubt::NoRefusal)
    } else if types.read_back_looks_like_create(resource_type) {
        account.posted_to.is_none().then_some(Doubt::UnnamedCall)
    } else {
        (!account.names_the_create() && !SIGNS.names_create.is_match(&text))
            .then_some(Doubt::UnnamedCall)
    }
}

/// Whether the text itself says that a create had been accepted.
pub fn follows_a_create(text: &str) -> bool {
    SIGNS.after_create.is_match(text)
}

/// What the provider says that it was doing.
struct ProviderAccount<'a> {
    resource_type: &'a str,
    /// The clauses before the answer, as lower-case words.
    clauses: Vec<Vec<String>>,
    calls: Vec<&'a str>,
    /// The last segment of the path of a POST.
    posted_to: Option<String>,
}

impl<'a> ProviderAccount<'a> {
    fn new(text: &'a str, resource_type: &'a str) -> Self {
        let plain = SIGNS.name.replace_all(text, &format!(" {NAMED} "));
        let before_answer = SIGNS.answer.split(&plain).next().unwrap_or_default();
        let words = |clause: &str| {
            let words = clause.split_whitespace();
            let bare = words.map(|word| word.trim_matches(['[', ']', ':', ',', '.']));
            bare.map(str::to_ascii_lowercase).collect()
        };
        let path = SIGNS.post.groups(text, "path").next();
        let segment = path.and_then(|p| p.trim_end_matches([':', '/']).rsplit('/').next());
        Self {
            resource_type,
            clauses: SIGNS.clause_end.split(before_answer).map(words).collect(),
            calls: SIGNS.call.groups(text, "call").collect(),
            posted_to: segment.map(str::to_ascii_lowercase),
        }
    }

    fn names_the_create(&self) -> bool {
        let is_collection = |segment: &String| {
            let stem = segment.trim_end_matches(['s', 'e', 'i']);
            let stem = stem.replace(['-', '_'], "");
            segment.ends_with('s')
                && stem.len() > 2
                && self.resource_type.replace('_', "").contains(&stem)
        };
        let mut verbs = self.clauses.iter().filter_map(|clause| verb(clause));
        !self.calls.is_empty()
            || self.posted_to.as_ref().is_some_and(is_collection)
            || verbs.any(is_create_verb)
    }

    fn shows_another_step(&self) -> bool {
        let is_action = |segment: &String| segment.contains(':') || self.is_step_or_part(segment);
        self.calls.iter().any(|call| !self.is_create_call(call))
            || self.posted_to.as_ref().is_some_and(is_action)
            || self.clauses.iter().any(|c| self.is_another_step(c))
    }

    fn is_create_call(&self, call: &str) -> bool {
        let after = |verbs: &[String]| verbs.iter().find_map(|verb| call.strip_prefix(verb));
        let last_word = |noun: &'_ str| {
            let start = noun.rfind(|c: char| c.is_ascii_uppercase());
            noun[start.unwrap_or(0)..].to_ascii_lowercase()
        };
        match (after(&WORDS.create_calls), after(&WORDS.put_calls)) {
            _ if WORDS.upsert_calls.contains(call) => true,
            (Some(noun), _) => !self.is_step_or_part(&last_word(noun)),
            (None, Some(noun)) => self.opening().contains(&noun.to_ascii_lowercase()),
            (None, None) => false,
        }
    }

    fn is_another_step(&self, clause: &[String]) -> bool {
        let end = clause.windows(2).position(|pair| pair == WORDS.sdk_label);
        let clause = &clause[..end.unwrap_or(clause.len())];
        let is_upsert = || self.calls.iter().any(|c| WORDS.upsert_calls.contains(*c));
        match verb(clause) {
            Some(verb) if is_create_verb(verb) => self.creates_a_part(clause),
            Some("updating") if is_upsert() => false,
            Some(verb) => !WORDS.transport_verbs.contains(verb),
            None => (clause.iter())
                .filter(|word| !WORDS.answer_labels.contains(*word))
                .any(|word| self.is_step_or_part(word)),
        }
    }

    /// "creating tags", "creating a rule for widget", "creating widget (w-1) listener".
    fn creates_a_part(&self, clause: &[String]) -> bool {
        let noun = self.resource_type.rsplit('_').next().unwrap_or_default();
        let verb = clause.iter().position(|word| is_create_verb(word));
        let object = &clause[verb.map_or(0, |verb| verb + 1)..];
        let end = object.iter().position(|w| WORDS.prepositions.contains(w));
        let (made, owner) = object.split_at(end.unwrap_or(object.len()));
        let has_noun = |words: &[String]| words.iter().any(|word| word == noun);
        let is_noun_of_other = |three: &[String]| {
            three[0] == noun && three[1] == NAMED && three[2] != NAMED && !self.is_own(&three[2])
        };
        let is_sequel = |word: &String| WORDS.sequels.contains(word) && !self.is_own(word);
        // With no type to go by, "creating IAM Policy" is taken at its word.
        !noun.is_empty()
            && (has_noun(owner) && !has_noun(made)
                || made.windows(3).any(is_noun_of_other)
                || made.iter().any(|word| self.is_step_or_part(word)))
            || object.iter().any(is_sequel)
    }

    fn is_step_or_part(&self, word: &str) -> bool {
        let is_stem = |stem: &String| word.starts_with(stem) && !self.is_own(stem);
        word.bytes().all(|byte| byte.is_ascii_alphabetic())
            && WORDS.steps_and_parts.iter().any(is_stem)
    }

    /// Whether the word is part of the object's own kind, as "tag" is of `google_tags_tag_key`.
    fn is_own(&self, word: &str) -> bool {
        match self.resource_type {
            "" => !word.starts_with("tag") && self.opening().contains(word),
            known => known.contains(word),
        }
    }

    /// The first clause that tells of a create, without its spaces.
    fn opening(&self) -> String {
        let creates = |clause: &&Vec<String>| verb(clause).is_some_and(is_create_verb);
        let clause = self.clauses.iter().find(creates);
        clause.map(|words| words.concat()).unwrap_or_default()
    }
}

/// The verb that a clause opens with: "reading", "could not read".
fn verb(clause: &[String]) -> Option<&str> {
    let start = clause.iter().position(|w| !WORDS.lead_ins.contains(w))?;
    let word = clause[start].as_str();
    let before = start.checked_sub(1).map(|before| clause[before].as_str());
    let is_infinitive = before.is_some_and(|word| WORDS.before_infinitive.contains(word));
    (is_infinitive || word.ends_with("ing") || word == "create").then_some(word)
}

fn is_create_verb(word: &str) -> bool {
    WORDS.create_verbs.contains(word)
}
