//! Copies of one error, gathered so that they read as one.

use std::collections::{HashMap, HashSet};

use super::prose::{clipped, counted, instance_keys, on_one_line};
use crate::catalog::{Finding, PatternAction};
use crate::model::{Diagnostic, around_difference};
use crate::parse::loses_state;

/// How many of the members' different snippets, summaries or steps are shown.
pub const MOST_VARIANTS: usize = 5;

/// One or more findings that differ only in their addresses, ids and values.
pub struct Group<'a> {
    pub first: &'a Finding,
    pub members: Vec<&'a Finding>,
}

/// Groups findings, with the most pressing first and otherwise in the engine's order.
pub fn groups<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<Group<'a>> {
    let mut groups: Vec<Group> = Vec::new();
    let mut known = HashMap::new();
    for finding in findings {
        let wording = wording(finding);
        let cause = (&finding.pattern, &finding.origin_detail);
        let kind = (cause, finding.address.is_some(), rank(finding));
        let keys = [without_ids(&wording, finding), wording].map(|text| (kind, text));
        let found = keys.iter().find_map(|key| known.get(key).copied());
        let index = found.unwrap_or(groups.len());
        match groups.get_mut(index) {
            Some(group) => group.members.push(finding),
            None => groups.push(Group::of(finding)),
        }
        known.extend(keys.map(|key| (key, index)));
    }
    groups.sort_by_key(|group| rank(group.first));
    groups
}

impl<'a> Group<'a> {
    pub fn of(finding: &'a Finding) -> Self {
        Self {
            first: finding,
            members: vec![finding],
        }
    }

    pub fn addresses(&self) -> Vec<&'a str> {
        distinct(self.members.iter().filter_map(|f| f.address.as_deref()))
    }

    /// The one address, or how many there are.
    pub fn subject(&self) -> Option<String> {
        match self.addresses()[..] {
            [] if self.members.len() > 1 => Some(counted(self.members.len(), "error")),
            [] => None,
            [address] => Some(on_one_line(address)),
            ref several => Some(counted(several.len(), "resource")),
        }
    }

    /// The first member's title, which may name something that is its alone.
    pub fn title(&self) -> String {
        let is_shared = self.members.iter().all(|f| f.title == self.first.title);
        title(self.first) + if is_shared { "" } else { ", and the like" }
    }

    pub fn headline(&self) -> String {
        let title = self.title();
        (self.subject()).map_or_else(|| title.clone(), |subject| format!("{subject}: {title}"))
    }

    /// The file and line, if all members have the same.
    pub fn place(&self) -> Option<String> {
        let first = place(self.first)?;
        let same = |other: &&Finding| place(other).as_ref() == Some(&first);
        self.members.iter().all(same).then_some(first)
    }

    /// A line for each member, with what the headline and the shared place leave unsaid.
    pub fn member_lines(&self) -> Vec<String> {
        let name_each = self.addresses().len() > 1;
        let place_each = self.place().is_none();
        let line = |finding: &&Finding| {
            // The values of a rename are its addresses.
            let address = finding.address.as_deref();
            let values = finding.new_value.as_deref().zip(address);
            let is_renamed = values.is_some_and(|(new, address)| new.starts_with(address));
            let address = address.filter(|_| name_each && !is_renamed);
            let is_bare =
                address.is_none() && finding.old_value.is_none() && finding.new_value.is_none();
            let label = if is_bare { "attribute " } else { "" };
            let change = change(finding).map(|change| format!("{label}{change}"));
            let what = [address.map(on_one_line), change];
            let what = what.into_iter().flatten().collect::<Vec<_>>().join(": ");
            match place(finding).filter(|_| place_each) {
                Some(place) if what.is_empty() => place,
                Some(place) => format!("{what} ({place})"),
                None => what,
            }
        };
        let lines = self.members.iter().map(line);
        distinct(lines.filter(|line| !line.is_empty()))
    }

    /// The members' different snippets, since each may need an edit of its own.
    pub fn snippets(&self, most: usize) -> impl Iterator<Item = &'a str> {
        let all = self.members.iter().filter_map(|f| f.snippet.as_deref());
        distinct(all).into_iter().take(most)
    }

    /// The first few of the engine's summaries that differ in more than ids.
    pub fn summaries(&self) -> impl Iterator<Item = &'a str> {
        let mut seen = HashSet::new();
        let is_new = move |f: &&&Finding| seen.insert(without_ids(&f.summary, f));
        let members = self.members.iter().filter(is_new).take(MOST_VARIANTS);
        members.map(|finding| finding.summary.as_str())
    }

    /// A heading and the next steps. These are the first member's, and those of up to `most`
    /// members in all that differ in more than the address, as the id to import does.
    pub fn steps(&self, most: usize) -> (&'static str, Vec<&'a str>) {
        let mut seen = HashSet::new();
        let own_steps = |finding: &&'a Finding| {
            let is_new = |step: &&String| seen.insert(step.replace(address(finding), ""));
            let steps: Vec<_> = finding.next_steps.iter().filter(is_new).collect();
            (!steps.is_empty()).then_some(steps)
        };
        let sets = self.members.iter().filter_map(own_steps).take(most);
        let shown: Vec<_> = sets.flatten().map(String::as_str).collect();
        let mut all = self.members.iter().flat_map(|finding| &finding.next_steps);
        match all.all(|step| shown.contains(&step.as_str())) {
            true => ("Next", shown),
            false => ("Next, and likewise for the rest", shown),
        }
    }
}

fn address(finding: &Finding) -> &str {
    finding.address.as_deref().unwrap_or_default()
}

pub fn is_unknown(finding: &Finding) -> bool {
    finding.pattern.is_none() && finding.action != PatternAction::Advise
}

/// The finding's title on one line. A record from another writer may have only the engine's
/// summary.
pub fn title(finding: &Finding) -> String {
    let title = match finding.title.as_str() {
        "" if is_unknown(finding) => "unknown error",
        "" => &finding.summary,
        title => title,
    };
    clipped(&on_one_line(title), 200).into_owned()
}

pub fn place(finding: &Finding) -> Option<String> {
    let file = on_one_line(finding.file.as_deref()?);
    Some((finding.line).map_or_else(|| file.clone(), |line| format!("{file}:{line}")))
}

/// `attribute: old -> new`, or as much of it as is known.
pub fn change(finding: &Finding) -> Option<String> {
    let attribute = finding.attribute.as_deref().map(on_one_line);
    let values = match (&finding.old_value, &finding.new_value) {
        (None, None) => return attribute,
        (old, new) => {
            let [old, new] = [old, new].map(|v| v.as_deref().map_or("?".into(), on_one_line));
            around_difference(&old, &new).join(" -> ")
        }
    };
    Some(attribute.map_or_else(|| values.clone(), |name| format!("{name}: {values}")))
}

pub fn distinct<T: Clone + Eq + std::hash::Hash>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::new();
    items.filter(|item| seen.insert(item.clone())).collect()
}

/// The finding's rank in a report, where 0 is the most pressing.
fn rank(finding: &Finding) -> u8 {
    let error = Diagnostic {
        summary: finding.summary.clone(),
        ..Diagnostic::default()
    };
    match finding.action {
        _ if loses_state(&error) => 0,
        PatternAction::Stop => 1,
        PatternAction::Retry => 2,
        PatternAction::Advise => 3,
    }
}

fn wording(finding: &Finding) -> String {
    if is_unknown(finding) {
        format!("{}\n{}", finding.summary, finding.detail)
    } else {
        format!("{}\n{}", title(finding), finding.explanation)
    }
}

/// The wording without what belongs to this one object or request.
fn without_ids(wording: &str, finding: &Finding) -> String {
    let own = [
        &finding.address,
        &finding.old_value,
        &finding.new_value,
        &finding.attribute,
    ];
    let own = own.into_iter().flatten().filter(|text| !text.is_empty());
    let text = own.fold(wording.to_owned(), |text, own| text.replace(own, ""));
    let address = address(finding);
    let mut names: Vec<_> = instance_keys(address).map(|key| &address[key]).collect();
    names.extend(address.rsplit('.').next());
    let is_id = |word: &str| {
        let digits = word.bytes().filter(u8::is_ascii_digit).count();
        let is_status = word.len() == 3 && word.parse().is_ok_and(|n: u16| (400..600).contains(&n));
        // With no address to tell two errors apart, `zone1` and `zone2` have to.
        let is_numbered = digits > 0 && !is_status && !address.is_empty();
        let is_named = word.split(['-', '_']).any(|part| names.contains(&part));
        is_numbered || is_named || names.contains(&word) || digits >= 2 && word.len() >= 8
    };
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_');
    let words = words.filter(|word| !word.is_empty() && !is_id(word));
    words.collect::<Vec<_>>().join(" ")
}
