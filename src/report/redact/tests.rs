use proptest::prelude::*;

use super::*;
use crate::model::testing::seeded;

fn hiding(secrets: &[&str]) -> Redactor {
    let mut redactor = Redactor::default();
    secrets.iter().for_each(|secret| redactor.hide(secret));
    redactor
}

/// Checks that what stands between `«` and `»` is masked, that nothing else is, and that a second
/// pass changes nothing.
#[track_caller]
fn assert_masks(redactor: &Redactor, marked: &str) {
    let secret = regex::Regex::new("«[^»]*»").unwrap();
    let masked = secret.replace_all(marked, MASK);
    assert_eq!(redactor.text(&marked.replace(['«', '»'], "")), masked);
    assert_eq!(redactor.text(&masked), masked);
}

#[test]
fn finds_a_value_under_each_encoding() {
    let redactor = hiding(&["p@ss \"wörd\"\n  <it's> ${x} 🔑"]);
    for spelling in [
        "p@ss \"wörd\"\n  <it's> ${x} 🔑",
        "p@ss \"wörd\" <it's>\n${x} 🔑",
        r#"p@ss \"wörd\"\n  \u003cit's\u003e ${x} 🔑"#,
        r#"p@ss \"w\u00f6rd\"\n  <it's> ${x} \ud83d\udd11"#,
        r#"p@ss \\\"wörd\\\"\\n  <it's> ${x} \\U0001f511"#,
        r#"p@ss \"wörd\"\n  <it's> $${x} 🔑"#,
        "p@ss \"wörd\"\n  <it'\\''s> ${x} 🔑",
        "p%40ss+%22w%C3%B6rd%22%0A++%3Cit%27s%3E+%24%7Bx%7D+%F0%9F%94%91",
        "p@ss%20%22w%c3%b6rd%22%0a%20%20%3cit's%3e%20$%7bx%7d%20%f0%9f%94%91",
        "p@ss \x1b[1m\"wörd\"\n  <it's> ${x} 🔑",
    ] {
        assert_masks(&redactor, &format!("got («{spelling}»)."));
    }
}

#[test]
fn finds_the_parts_that_an_error_quotes_alone() {
    let redactor = hiding(&[
        "first-line-of-it\nsecond-line-of-it",
        r#"{ "user" = "marmot", region = ["far-north"] }"#,
        "postgres://app:tr0ub4dor@db/app",
        "a-very-long-value-indeed",
    ]);
    let text = "«second-line-of-it», user «marmot» in «far-north», «tr0ub4dor», «a-very-long»...";
    assert_masks(&redactor, text);
}

#[test]
fn short_values_count_only_as_whole_words() {
    let redactor = hiding(&["prod", "prod-e", "eu", "true", "a1b2c", ""]);
    let text = "produced true in «eu» for «prod», reprod and x«a1b2c»x";
    assert_masks(&redactor, text);
}

#[test]
fn the_shortest_values_are_masked_and_counts_lines_and_grammar_are_not() {
    let redactor = hiding(&["731", "42", "2", "a", "the", "x9!", "terraform"]);
    for text in [
        "attempt 2 of 42: 731 approved changes are left, and 42 more",
        "on main.tf line 731, a.tfvars:731:42, exit status 42, 1.42.2, list[42]",
        " --> main.tf:42:2\n 42 | a = b\n731 - the rest",
        "run terraform in the folder, for a while, 2 times",
        "the code «731» is wrong, and so are «42» and «x9!».",
        r#"was cty.StringVal("«a»"), but now cty.NumberIntVal(«2»); pin=«2» \"«the»\""#,
        "got '«terraform»', pin: «2»",
        "«2»",
    ] {
        assert_masks(&redactor, text);
    }
}

#[test]
fn finds_a_value_inside_base64() {
    let redactor = hiding(&["tr0ub4dor", "731"]);
    for text in [
        "got «dHIwdWI0ZG9y».",
        "got «YXBwOnRyMHViNGRvcg==».",
        "got «YTp0cjB1YjRkb3IK».",
        "got «NzMx».",
        "got b3JkaW5hcnk=",
    ] {
        assert_masks(&redactor, text);
    }
}

#[test]
fn an_ordinary_value_is_not_hidden_by_a_document_that_quotes_it() {
    let mut redactor = hiding(&[r#"{"env": "prod", "login": "marmot"}"#, "same"]);
    for value in ["prod", "same", "postgres://app:hunter2@db"] {
        redactor.show(value);
    }
    redactor.hide(r#"["prod"]"#);
    assert_masks(&redactor, "prod «marmot» «same» «hunter2»");
}

#[test]
fn a_plans_variables_are_secret_by_their_names() {
    let json = r#"{"format_version": "1.2", "variables": {
        "api_token": {"value": "marmot"}, "env": {"value": "prod"}}}"#;
    let mut redactor = Redactor::default();
    redactor.hide_plan(&Plan::parse(json.as_bytes()).unwrap());
    assert_masks(&redactor, "«marmot» in prod");
}

#[test]
fn a_command_keeps_its_meaning_or_asks_for_the_value() {
    let redactor = hiding(&["blue", "10", "hunter 2"]);
    let kept = r#"TF_WORKSPACE=blue tfw apply -exclude='a.b["blue"]' -parallelism=10 -var=n=1"#;
    assert_eq!(redactor.command(kept), kept);
    assert_eq!(
        redactor.command("tfw plan -var=a-b='hunter 2' '-var=url=https://u:p@h' -lock=false"),
        r#"tfw plan -var=a-b="${a_b:?}" -var=url="${url:?}" -lock=false"#
    );
}

#[test]
fn overlapping_values_leave_nothing_between_them() {
    let redactor = hiding(&["abcdefgh12", "gh12345678", "abcdefgh"]);
    assert_masks(&redactor, "x«abcdefgh12345678»x");
}

#[test]
fn names_survive_a_value_that_they_share() {
    let redactor = hiding(&["staging", "value", "my_pass.word"]);
    for text in [
        "tfw -chdir=envs/staging apply -var-file=staging.tfvars \
         -replace=module.staging.aws_vpc.staging; tfw patterns show plan-value-changed",
        r#"`module.a["staging"].data.http.b["x-staging"]` a_b.c[\"staging\"]"#,
        r#"aws_vpc.staging["staging"].tags["«staging»"] has «my_pass.word»"#,
    ] {
        assert_masks(&redactor, text);
    }
}

#[test]
fn the_catalogs_own_words_survive() {
    let finding = hiding(&["state", "blue", "s3cr3t-value"]).finding(&Finding {
        pattern: Some("state-locked".into()),
        summary: "No pool named blue".into(),
        address: Some(r#"module.state["blue"].a.state"#.into()),
        file: Some("state/blue.hcl".into()),
        explanation: "The state has no blue, nor s3cr3t-value.".into(),
        next_steps: vec!["Run `login --password=PASSWORD`.".into()],
        ..Finding::default()
    });
    assert_eq!(finding.pattern.unwrap(), "state-locked");
    assert_eq!(finding.summary, "No pool named [redacted]");
    assert_eq!(finding.address.unwrap(), r#"module.state["blue"].a.state"#);
    assert_eq!(finding.file.unwrap(), "state/blue.hcl");
    let explanation = "The state has no [redacted], nor [redacted].";
    assert_eq!(finding.explanation, explanation);
    assert_eq!(finding.next_steps, ["Run `login --password=PASSWORD`."]);
}

#[test]
fn credentials_are_masked_with_nothing_hidden() {
    // Tokens are put together here, so that no scanner takes this file for a leak.
    let token = |prefix: &str, length: usize| format!("«{prefix}{}»", "X7".repeat(length / 2));
    let web_token = "eyJhbGciOiJub25lIn0.eyJzdWIiOiIxIn0.";
    for text in [
        "git::https://«bot:p@ss»@example.com/m.git",
        "https://«t0ken»@example.com/m.git",
        "postgres://«app:a/b+c»@db:5432/app",
        "app:«hunter2»@tcp(db:3306)/app",
        "\"https://a.example/b?sv=1&sig=«a%2Fb%3D»&se=2\": EOF",
        "https://a.example/?X-Amz-Signature=«0a1b»: EOF",
        r"https://a.example/?a=1\u0026access_token=«abc»",
        "-H 'Authorization: Basic «dTpw»' -d",
        r#"{"Authorization":["Bearer «a.b-c»"]}"#,
        r#"invalid header field value "«4711\n»" for key X-Api-Key"#,
        r#"invalid header field value \"«Bearer 4711\\n»\" for key Authorization"#,
        &format!("PRIVATE-TOKEN: {} was refused", token("", 20)),
        "Server=db;Password=«hunter2»;Port=1",
        "AccountKey=«a/b+c==»;Suffix=x",
        r#"{\"client_secret\":\"«hunter2»\"}"#,
        "  password = \"«hunter 2»\"",
        "-----BEGIN RSA PRIVATE KEY-----«\nMII\nabc\n»-----END RSA",
        &format!("-----BEGIN PRIVATE KEY-----{}…", token("\\n", 64)),
        &format!("key {}.", token("AKIA", 16)),
        &format!("token {}.", token("ghp_", 36)),
        &format!("token {}.", token("github_pat_", 60)),
        &format!("token {}.", token("glpat-", 20)),
        &format!("token {}.", token("xoxb-", 30)),
        &format!("token {}.", token("ya29.", 60)),
        &format!("token {}.", token("hvs.", 24)),
        &format!("token {}.", token("abc.atlasv1.", 60)),
        &format!("token {}.", token(web_token, 20)),
    ] {
        assert_masks(&Redactor::default(), text);
    }
}

#[test]
fn text_that_only_resembles_a_credential_is_kept() {
    for text in [
        "git::ssh://git@example.com/m.git?ref=v1",
        "https://example.com:8443/users/a@example.com",
        "Authorization: failed for the bearer of this token: expired",
        "InvalidClientTokenId: The security token included in the request is invalid",
        r#"password = var.password, token = "${var.token}", secret = """#,
        "tfw apply -var 'password=...' -var token=<value>",
        "serviceAccount:ci@asia-project.iam.gserviceaccount.com",
    ] {
        assert_eq!(Redactor::default().text(text), text);
    }
}

#[test]
fn a_record_keeps_no_secret_in_any_text() {
    let secret = "s3cr3t-value";
    let (text, keyed) = (format!("a {secret}"), format!("a.b[\"{secret}\"]"));
    let address = r#"a.b["c"]"#;
    let record = serde_json::json!({
        "format_version": 1, "verdict": "stop", "stop_detail": text, "next_commands": [text],
        "attempts": [{ "command": text, "changes_done": [address] }],
        "findings": [{
            "summary": text, "address": address, "attribute": keyed, "explanation": text,
            "next_steps": [text], "title": text, "detail": text, "old_value": text,
            "new_value": text, "snippet": text, "links": [text], "origin_detail": text,
            "origin": { "address": address, "attribute": keyed, "path": text },
        }],
    })
    .to_string();
    let redacted = hiding(&[secret]).record(serde_json::from_str(&record).unwrap());
    let expected: Record = serde_json::from_str(&record.replace(secret, MASK)).unwrap();
    assert_eq!(redacted, expected);
}

#[test]
fn many_values_are_told_apart() {
    let mut redactor = Redactor::default();
    (0..20_000).for_each(|n| redactor.hide(&format!("secret-{:05}", n * 2)));
    assert_masks(&redactor, "«secret-31416» secret-31417");
}

proptest! {
    #![proptest_config(seeded(7, 256))]

    #[test]
    fn no_surroundings_shield_a_value(
        before in r#"[a-z\\%"' \[\]`é+\n]{0,12}"#,
        secret in r#"Z[a-z\\%"' é+\n<&$]{0,12}#[A-Z]{7}"#,
        after in r#"[a-z\\%"' \[\]`é+\n]{0,12}"#,
    ) {
        let redactor = hiding(&[&secret]);
        for spelling in [secret.clone(), serde_json::to_string(&secret).unwrap()] {
            let text = redactor.text(&format!("{before}{spelling}{after}"));
            prop_assert!(!text.contains(['Z', '#']), "{text}");
        }
    }
}
