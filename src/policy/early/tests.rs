use serde_json::json;

use super::*;
use crate::policy::curable::tests::transient;

fn complaint(summary: &str) -> Complaint {
    Complaint::of(&Finding {
        summary: summary.to_owned(),
        ..Finding::default()
    })
}

/// The address that an error is early for, in a run that has made one object of each kind. The
/// failing resource refers to `near`, and through those to `far`.
fn lag(text: &str, near: &[&'static str], far: &[&'static str]) -> Option<&'static str> {
    let guid = "0a1b2c3d-1111-2222-3333-444455556666";
    let made = [
        ("x_team.a", json!({"id": "team-4f9a"})),
        ("x_bucket.a", json!({"id": "logs"})),
        ("x_group.a", json!({"id": 404, "name": "shop"})),
        ("x_user.a", json!({"identity": [{"principal_id": guid}]})),
        ("x_role.a", json!({"arn": "arn:aws:iam::1:role/runner"})),
        ("random_pet.a", json!({"id": "happy-gecko"})),
    ];
    let new = made.iter().filter_map(|(address, attributes)| {
        NewObject::new(address, attributes, *address == "x_role.a")
    });
    let new: Vec<_> = new.collect();
    let failing = Failing {
        planned: json!({"name": "shop", "runtime": "node8.x", "owner": "team-4f9", "key": "deploykey", "memory_size": 9}),
        refers_to: near.iter().copied().collect(),
        depends_on: near.iter().chain(far).copied().collect(),
    };
    let found = find_lag(&complaint(text), false, &failing, new.iter().collect());
    found.map(|lag| lag.address)
}

#[test]
#[rustfmt::skip]
fn an_error_is_early_for_the_new_object_that_it_names() {
    for (text, upstream, is_early) in [
        ("400: team team-4f9a does not exist", "x_team.a", true),
        ("422: unknown team team-4f9a", "x_team.a", true),
        ("Access denied to 'TEAM-4F9A'.", "x_team.a", true),
        ("invalid reference: /teams/team-4f9a", "x_team.a", true),
        ("POST /teams/team-4f9a/members: 404 Not Found", "x_team.a", true),
        ("putting Policy (logs): NoSuchBucket: The specified bucket does not exist", "x_bucket.a", true),
        ("Principal 0a1b2c3d111122223333444455556666 does not exist", "x_user.a", true),
        ("creating Member (shop): group shop not found", "x_group.a", true),
        ("400: team team-4f9a: not found", "x_team.a", true),
        (r#"400: {"team": "team-4f9a", "error": "invalid team"}"#, "x_team.a", true),
        ("422: No team with id team-4f9a", "x_team.a", true),
        ("team-4f9a does not exist in vpc-0a1b2c3d", "x_team.a", true),
        ("403: denied on teams/team-4f9a/members", "x_team.a", true),
        // Not one of the three complaints.
        ("400: team team-4f9a is full", "x_team.a", false),
        ("unknown error in team-4f9a", "x_team.a", false),
        // Another name, or the new one only as where the call went.
        ("team team-4f9a2 does not exist", "x_team.a", false),
        ("team team-4f9a.eu does not exist", "x_team.a", false),
        ("adding to team-4f9a: owner team-4f9 not found", "x_team.a", false),
        ("putting Policy (logs): Invalid principal in policy", "x_bucket.a", false),
        ("putting Policy (logs): role arn:aws:iam::1:role/runer not found", "x_bucket.a", false),
        ("/teams/team-4f9a/nets/defualt was not found", "x_team.a", false),
        ("sg-0a1b2c3d does not exist in team-4f9a", "x_team.a", false),
        // A coincidence: the resource's own name, a status, or what no service holds.
        ("invalid name: shop", "x_group.a", false),
        ("404: no such region", "x_group.a", false),
        ("invalid name happy-gecko", "random_pet.a", false),
    ] {
        assert_eq!(lag(text, &[upstream], &[]), is_early.then_some(upstream), "{text}");
    }
}

#[test]
fn without_a_dependency_only_a_rare_name_counts() {
    assert_eq!(lag("team-4f9a not found", &[], &[]), Some("x_team.a"));
    assert_eq!(lag("no such bucket for logs", &[], &[]), None);
}

#[test]
#[rustfmt::skip]
fn a_new_grant_explains_what_is_not_blamed_on_something_else() {
    for (text, if_near, if_far) in [
        ("403: forbidden", true, true),
        ("arn:aws:sts::1:user/ci is not authorized to use node8.x", true, true),
        ("InvalidArgument: Unable to validate the destination", true, false),
        ("Principal not found", true, false),
        ("invalid runtime: node8.x", false, false),
        ("NoSuchEntity: Policy arn:aws:iam::aws:policy/Redonly does not exist", false, false),
        ("InsufficientS3BucketPolicyException: Incorrect policy", true, true),
        ("400: Invalid memory size", false, false),
        ("InvalidKeyPair.NotFound: The key pair deploykey does not exist", false, false),
        ("400: the quota is used up", false, false),
    ] {
        let role = ["x_role.a"];
        assert_eq!(lag(text, &role, &[]).is_some(), if_near, "{text}");
        assert_eq!(lag(text, &[], &role).is_some(), if_far, "{text}");
        assert_eq!(lag(text, &[], &[]), None, "{text}");
    }
}

#[test]
#[rustfmt::skip]
fn what_may_be_the_read_of_a_new_server_does_not_show_that_none_was_made() {
    use {LagLink::*, Request::*};
    for (text, link, expected) in [
        ("400: team-4f9a does not exist", Named, Refused),
        ("403: missing permission servers.create", Grant, Refused),
        ("operation error X: CreateServer, StatusCode: 403, AccessDenied", Grant, Refused),
        ("team-4f9a does not exist", Named, Unknown),
        ("404: server s-1 not found in team-4f9a", Named, Unknown),
        ("404: not found", Mentioned, Unknown),
        ("403: missing permission servers.get", Grant, Unknown),
        ("403: denied", Grant, Unknown),
    ] {
        let lag = Lag { address: "x_team.a", link };
        assert_eq!(request(&complaint(text), lag, "x_server"), expected, "{text}");
    }
}

#[test]
fn hope_alone_earns_one_more_attempt() {
    let awaiting = |address, awaits| {
        let mut error = transient(address);
        error.cure.as_mut().unwrap().awaits = Some(awaits);
        [error]
    };
    let hoped = |address| awaiting(address, Awaited::Nothing);
    let shown = awaiting("a.a", Awaited::Object("b.b".to_owned()));
    let not_early = Err(Stop::NotEarly(Some("a.a".to_owned())));
    assert_eq!(require_grounds(&hoped("a.a"), &[]), Ok(()));
    assert_eq!(require_grounds(&hoped("a.a"), &hoped("a.b")), Ok(()));
    assert_eq!(require_grounds(&hoped("a.a"), &hoped("a.a")), not_early);
    assert_eq!(require_grounds(&hoped("a.a"), &shown), not_early);
    assert_eq!(require_grounds(&shown, &shown), Ok(()));
}
