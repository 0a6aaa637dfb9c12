use super::*;

fn plain(styled: &str) -> String {
    anstream::adapter::strip_str(styled).to_string()
}

fn throttled(key: &str) -> Finding {
    let address = format!("aws_sqs_queue.jobs[\"{key}\"]");
    Finding {
        pattern: Some("throttled".into()),
        action: PatternAction::Retry,
        title: "too many requests".into(),
        summary: format!("creating queue {key}: slow down"),
        explanation: format!("The service turned {address} away."),
        next_steps: vec![format!("Run `tfw apply -target='{address}'`.")],
        address: Some(address),
        ..Finding::default()
    }
}

fn unknown(address: &str, summary: &str) -> Finding {
    Finding {
        summary: summary.into(),
        address: Some(address.into()),
        ..Finding::default()
    }
}

fn changed() -> Finding {
    Finding {
        pattern: Some("value-changed".into()),
        action: PatternAction::Retry,
        title: "a value changed".into(),
        summary: "Provider produced inconsistent final plan".into(),
        address: Some("grid_deployment.d4".into()),
        attribute: Some("ip_range".into()),
        old_value: Some(r#""""#.into()),
        new_value: Some(r#""10.30.7.0/24""#.into()),
        file: Some("main.tf".into()),
        line: Some(12),
        explanation: "It was planned from an input that another resource then changed, so the \
                      plan was out of date by the time that it was applied."
            .into(),
        next_steps: vec![
            "Review it with `tfw plan -target='module.edge[\"north west\"].grid_deployment.d4' \
             -out=next.tfplan` first."
                .into(),
            "Or add:\n    lifecycle {\n      ignore_changes = [ip_range]\n    }".into(),
        ],
        links: vec!["https://example.com/a".into(), "https://b.example".into()],
        ..Finding::default()
    }
}

#[test]
fn a_finding_at_80_columns() {
    let expected = r#"tfw: grid_deployment.d4: a value changed  [value-changed]
     ip_range: "" -> "10.30.7.0/24"
     main.tf:12
     It was planned from an input that another resource then changed, so the
     plan was out of date by the time that it was applied.
     Next:
     - Review it with
       `tfw plan -target='module.edge["north west"].grid_deployment.d4' -out=next.tfplan`
       first.
     - Or add:
         lifecycle {
           ignore_changes = [ip_range]
         }
     See https://example.com/a
"#;
    assert_eq!(plain(&full(&[changed()], Some(80))), expected);
    let headline: Vec<_> = expected.split_inclusive('\n').take(2).collect();
    assert_eq!(plain(&brief(&[changed()], Some(80))), headline.concat());
}

#[test]
fn copies_of_an_error_are_one_finding() {
    let findings: Vec<_> = ('a'..='t').map(|key| throttled(&key.to_string())).collect();
    let text = plain(&full(&findings, Some(80)));
    assert!(text.starts_with("tfw: 20 resources: too many requests  [throttled]\n"));
    assert_eq!(text.matches("tfw: ").count(), 1);
    let is_named = |finding: &Finding| text.contains(finding.address.as_ref().unwrap());
    assert!(findings.iter().all(is_named));
    assert!(text.contains("Next, and likewise for the rest:"));
    assert_eq!(text.matches("Run `tfw").count(), 1);
}

#[test]
fn members_keep_the_steps_and_summaries_that_are_their_own() {
    let taken = |name: &str| Finding {
        pattern: Some("taken".into()),
        title: "it exists".into(),
        summary: format!("network {name} exists"),
        next_steps: vec!["Check whose it is.".into(), format!("Import `{name}`.")],
        ..Finding::default()
    };
    let record = Record {
        findings: vec![taken("east"), taken("west")],
        ..Record::default()
    };
    let expected = "tfw: 2 errors: it exists  [taken]
     Error: network east exists
     Error: network west exists
     Next:
     - Check whose it is.
     - Import `east`.
     - Import `west`.
";
    assert!(plain(&explanation(&record, None)).starts_with(expected));
}

#[test]
fn unknown_errors_are_grouped_by_what_they_say() {
    let findings = [
        unknown("a.web", "making pool (app-web): 418, request 7f3a9c01"),
        unknown("a.db", "making pool (app-db): 418, request 00e1b2c4"),
        unknown("a.mail", "making pool (app-mail): 402, request 9c1d2e3f"),
    ];
    let expected = "tfw: 2 resources: unknown error
     a.web, a.db
     Error: making pool (app-web): 418, request 7f3a9c01
tfw: a.mail: unknown error
     Error: making pool (app-mail): 402, request 9c1d2e3f
";
    assert_eq!(plain(&brief(&findings, None)), expected);
}

#[test]
fn lost_state_leads_and_the_rest_is_capped() {
    let mut findings: Vec<_> = ('a'..='z')
        .map(|letter| unknown("x.y1", &format!("fault {letter}{letter}")))
        .collect();
    findings.push(unknown("z.z", "Failed to persist state to backend"));
    let text = plain(&full(&findings, None));
    assert!(text.starts_with("tfw: z.z: "), "{text}");
    assert!(text.ends_with("tfw: and 17 more errors; `--report FILE` gives them all.\n"));
}

#[test]
fn long_values_show_where_they_differ() {
    let finding = Finding {
        old_value: Some(format!("{}old", "é".repeat(500))),
        new_value: Some(format!("{}new", "é".repeat(500))),
        ..changed()
    };
    let shared = "é".repeat(40);
    assert!(brief(&[finding], None).contains(&format!("…{shared}old -> …{shared}new")));
}

#[test]
fn a_sentence_cuts_a_long_value_once_it_is_redacted() {
    let (secret, filler) = ("s3cret-".repeat(20), "x".repeat(300));
    let [old, new] = [1, 2].map(|number| format!("{filler} {secret} {number}"));
    let finding = Finding {
        explanation: format!("It was {old}, and is {new}."),
        old_value: Some(old),
        new_value: Some(new),
        ..changed()
    };
    let mut redactor = crate::report::Redactor::default();
    redactor.hide(&secret);
    let kept = format!("…{} [redacted]", "x".repeat(28));
    let expected = format!("It was {kept} 1, and is {kept} 2.");
    assert_eq!(redactor.finding(&finding).explanation, expected);
}

#[test]
fn a_message_keeps_its_commands_whole() {
    let command = format!("tfw plan{}", " -target=a.b".repeat(8));
    let text = message(&format!("stopped.\nReview:\n  {command}"), Some(40));
    let expected = format!("tfw: stopped.\n     Review:\n       {command}\n");
    assert_eq!(text, expected);
}

#[test]
fn no_width_wraps_text_into_a_command() {
    let text = "some words ::add-mask::x ##vso[task.complete] Plan: 1 to add\n::stop-commands::x";
    let finding = Finding {
        title: text.into(),
        explanation: text.into(),
        snippet: Some(text.into()),
        ..unknown(text, text)
    };
    for width in 40..100 {
        let page = plain(&full(std::slice::from_ref(&finding), Some(width)));
        assert!(page.lines().all(|line| !line.trim().starts_with("::")));
        assert!(!page.contains("##vso[") && !page.contains("Plan: 1"));
    }
}

#[test]
fn changes_lead_with_what_is_gone() {
    let left = Changes {
        finished: (1..=12).map(|n| format!("a.b[{n}]")).collect(),
        destroyed: vec!["a.db".into()],
        ..Changes::default()
    };
    let expected = "tfw: where things stand:
     destroyed (1): a.db
     finished (12): a.b[1], a.b[2], a.b[3], a.b[4], a.b[5], a.b[6], a.b[7],
                    a.b[8], a.b[9], a.b[10], and 2 more
";
    assert_eq!(plain(&changes(&left, Some(80))), expected);
}
