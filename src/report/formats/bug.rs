//! Drafts of issues for a provider's tracker, in Markdown.

use crate::catalog::{Finding, Origin, PatternAction};
use crate::model::Address;
use crate::report::group::{change, distinct};
use crate::report::markup::{MarkdownPage, block, code, line, paragraphs};
use crate::report::prose::{capped, clipped, on_one_line};
use crate::report::summary::{self, Status};
use crate::report::{Outcome, Record};

const MOST_DRAFTS: usize = 5;

pub fn render(record: &Record) -> String {
    let mut errors = summary::findings_by_status(record);
    errors.retain(|(_, finding)| finding.action != PatternAction::Advise);
    let mut page = MarkdownPage::default();
    let files = distinct(errors.iter().filter_map(|(_, finding)| file(finding)));
    errors.retain(|(_, finding)| file(finding).is_none());
    if errors.iter().any(|(_, finding)| is_blamed(finding)) {
        errors.retain(|(_, finding)| is_blamed(finding));
    } else if !files.is_empty() {
        let files: Vec<_> = files.into_iter().map(code).collect();
        page.add(&format!(
            "No provider is at fault, so there is nothing to send. The plan was inconsistent \
             because of a change to {}.",
            capped(&files, 10).join(", ")
        ));
        errors.clear();
    } else if errors.is_empty() {
        page.add("This record holds no error to report.");
    } else {
        page.add(
            "> The engine did not call this a provider's bug. Rule out the configuration and the \
             service before you send it.",
        );
        errors.truncate(1);
    }
    let topic = |finding: &Finding| (resource_type(finding), finding.summary.clone());
    let topics = distinct(errors.iter().map(|(_, finding)| topic(finding)));
    for (index, this) in topics.iter().take(MOST_DRAFTS).enumerate() {
        if index > 0 {
            page.add("---");
        }
        let mut same = errors.clone();
        same.retain(|(_, finding)| topic(finding) == *this);
        page.add_all(draft(record, &same));
    }
    page.finish()
}

/// The file that caused the error, if one did.
fn file(finding: &Finding) -> Option<&str> {
    finding.origin.as_ref()?.path.as_deref()
}

/// The resource at fault: the one that the run found, or else the one that the error names.
fn culprit(finding: &Finding) -> Origin {
    let found = finding.origin.clone().filter(|o| o.address.is_some());
    found.unwrap_or_else(|| Origin {
        address: finding.address.clone(),
        attribute: finding.attribute.clone(),
        provider: finding.provider.clone(),
        path: None,
    })
}

/// Whether the engine's own words hold the provider at fault.
fn is_blamed(finding: &Finding) -> bool {
    let detail = on_one_line(&finding.detail);
    detail.contains("bug in the provider") || finding.summary.starts_with("Provider produced")
}

fn draft(record: &Record, errors: &[(Status, &Finding)]) -> Vec<String> {
    let Some(&(status, finding)) = errors.first() else {
        return Vec::new();
    };
    let kind = resource_type(finding);
    let mut title = line(&clipped(&on_one_line(&finding.summary), 120));
    if let Some(kind) = &kind {
        title = format!("{}: {title}", code(kind));
    }
    if let Some(attribute) = errors.iter().find_map(|(_, f)| culprit(f).attribute) {
        title = format!("{title} for {}", code(&attribute));
    }
    let engine = (record.engine.as_ref()).map(|e| versioned(&e.name, e.version.as_deref()));
    let facts = [
        ("Engine", engine),
        ("Provider", provider(record, finding, kind.as_deref())),
        ("Resource type", kind.as_deref().map(code)),
    ];
    let mut facts: Vec<_> = (facts.into_iter())
        .map(|(name, value)| format!("- {name}: {}", value.as_deref().unwrap_or("(fill in)")))
        .collect();
    let label = match culprit(finding).address == finding.address {
        true => "Attribute",
        false => "Attribute that was built from it",
    };
    let changes = distinct(errors.iter().filter_map(|(_, finding)| change(finding)));
    for change in changes.iter().take(10) {
        facts.push(format!("- {label}: {}", code(change)));
    }
    let is_open = (finding.origin.as_ref()).is_some_and(|origin| origin.address.is_none());
    let caution = match is_open {
        true => {
            "> The run did not show whose value changed. This draft is for the provider that \
                 the engine named, which may not be the one at fault."
        }
        false => "",
    };
    let outcome = match (status, record.outcome) {
        (Status::Retried, Some(Outcome::Recovered)) => {
            "A new plan and another apply, with no edit in between, succeeded."
        }
        _ if finding.attempt > 1 && record.outcome.is_some() => "This came on a retry.",
        _ => "",
    };
    let error = format!("Error: {}\n\n{}", finding.summary, finding.detail);
    let cause = finding.origin_detail.iter().chain([&finding.explanation]);
    let cause = Vec::from_iter(cause.map(|text| paragraphs(text))).join("\n\n");
    let reading = (finding.pattern.as_ref()).map(|_| format!("### How tfw reads it\n\n{cause}"));
    vec![
        format!("## {title}"),
        caution.into(),
        facts.join("\n"),
        "### What happened".into(),
        block("", &clipped(&error, 6000)),
        outcome.into(),
        reading.unwrap_or_default(),
        "### How to reproduce it".into(),
        "(Fill in the smallest configuration that shows it. Check this draft for names and ids \
         that you would rather not publish.)"
            .into(),
    ]
}

fn versioned(name: &str, version: Option<&str>) -> String {
    let unknown = || format!("{} (fill in its version)", code(name));
    version.map_or_else(unknown, |version| code(&format!("{name} {version}")))
}

/// The culprit's provider, or else the one that the type's prefix names.
fn provider(record: &Record, finding: &Finding, kind: Option<&str>) -> Option<String> {
    let named = culprit(finding).provider;
    let name =
        (named.as_deref()).or_else(|| kind?.trim_start_matches("data.").split('_').next())?;
    let short = |source: &'_ str| source.rsplit('/').next().map(str::to_owned);
    let mut locked = record.providers.iter();
    let locked = (record.providers.get_key_value(name))
        .or_else(|| locked.find(|(source, _)| short(source) == short(name)));
    Some(match locked {
        Some((source, version)) => versioned(source, Some(version)),
        None if name.contains("/builtin/") => {
            format!("{}, which is part of the engine", code(name))
        }
        None => versioned(name, None),
    })
}

fn resource_type(finding: &Finding) -> Option<String> {
    let address = culprit(finding).address?;
    let address = Address::new(&address);
    let mode = if address.is_data_source() {
        "data."
    } else {
        ""
    };
    Some(format!("{mode}{}", address.resource_type()?))
}
