use serde_json::{Value, json};

use super::*;
use crate::logs::Log;
use crate::plan::{Plan, State};
use crate::source::Configuration;

/// In the values of a change, `"?"` is unknown, and `"*"` is unknown and sensitive.
fn change(action: &str, address: &str, values: Value) -> Value {
    fn marks(value: &Value, signs: &[&str]) -> Value {
        match value {
            Value::Array(items) => items.iter().map(|item| marks(item, signs)).collect(),
            Value::Object(all) => all.iter().map(|(k, v)| (k, marks(v, signs))).collect(),
            other => signs.iter().any(|sign| other == sign).into(),
        }
    }
    json!({"address": address, "change": {
        "actions": [action],
        "before": (action != "create").then_some(&values),
        "after": (action != "delete").then_some(&values),
        "after_unknown": marks(&values, &["?", "*"]),
        "after_sensitive": marks(&values, &["*"]),
    }})
}

fn plan(changes: impl IntoIterator<Item = Value>) -> Plan {
    let json = json!({"format_version": "1.2", "resource_changes": Vec::from_iter(changes)});
    Plan::parse(json.to_string().as_bytes()).unwrap()
}

fn twins(plan: &Plan) -> Twins {
    Twins::among(
        Turnover::planned(plan),
        &Configuration::default(),
        &State::default(),
    )
}

fn pairs(twins: &Twins) -> Vec<String> {
    Vec::from_iter(twins.pairs.iter().map(|t| format!("{} {}", t.from, t.to)))
}

/// A plan that destroys and creates these addresses, all with the same values.
fn all_alike(old: &str, new: &str, values: &Value) -> Plan {
    let side = |action, all: &str| {
        Vec::from_iter(all.split(' ').map(|it| change(action, it, values.clone())))
    };
    plan([side("delete", old), side("create", new)].concat())
}

#[test]
#[rustfmt::skip]
fn the_values_say_whether_two_objects_are_twins() {
    let policy = |action: Value| json!({"Statement": [{"Action": action}]}).to_string();
    for (expected, old, new) in [
        ("twin", json!({"id": "1", "size": 5}), json!({"id": "?", "size": 5})),
        ("twin", json!({"size": 5, "tags": {}, "note": "", "on": false, "n": 0}), json!({"size": 5, "tags": null})),
        ("twin", json!({"doc": "{\"a\": 1,\n \"b\": 2}\n"}), json!({"doc": "{\"b\":2,\"a\":1}"})),
        ("twin", json!({"size": 5, "policy": policy(json!("s3:Get"))}), json!({"size": 5, "policy": policy(json!(["s3:Get"]))})),
        ("twin", json!({"size": 5, "xml": "<a><b/></a>"}), json!({"size": 5, "xml": "<a>\n  <b/>\n</a>"})),
        ("twin", json!({"set": ["a", "b"]}), json!({"set": ["?", "a"]})),
        ("twin", json!({"rule": [{"port": 1}, {"port": 2}]}), json!({"rule": [{"port": 2}, {"port": 1}]})),
        ("twin", json!({"name": "a", "scan": [{"kind": "basic"}]}), json!({"name": "a", "scan": []})),
        ("twin", json!({"id": "1"}), json!({"id": "?"})),
        ("near", json!({"name": "a", "size": 5}), json!({"name": "a", "size": 6})),
        ("near", json!({"name": "a", "size": 5}), json!({"name": "a"})),
        ("near", json!({"name": "a", "region": "x"}), json!({"name": "a", "region": "y"})),
        ("near", json!({"input": "Orders"}), json!({"input": "orders"})),
        ("none", json!({"name": "Orders", "size": 5}), json!({"name": "orders", "size": 5})),
        ("none", json!({"name": "a", "size": 5, "x": 1}), json!({"name": "a", "size": 6, "x": 2})),
        ("none", json!({"cidr": "a", "size": 5}), json!({"cidr": "b", "size": 5})),
        ("none", json!({"size": 5, "on": true}), json!({"size": 5, "on": false})),
        ("none", json!({"input": "a", "region": "x"}), json!({"region": "x"})),
        ("none", json!({"size": 5}), json!({"size": 5, "more": "a"})),
        ("none", json!({"set": ["a", "a"]}), json!({"set": ["a", "b"]})),
    ] {
        let found = twins(&plan([change("delete", "t.a", old.clone()), change("create", "t.b", new.clone())]));
        let verdict = found.pairs.first().map_or("none", |t| if t.is_near() { "near" } else { "twin" });
        assert_eq!(verdict, expected, "{old} {new}");
    }
}

#[test]
fn only_current_objects_of_one_type_and_provider_are_paired() {
    let create = change("create", "t.b", json!({"size": 5}));
    let delete = change("delete", "t.a", json!({"size": 5}));
    for (key, value) in [
        ("address", "u.a"),
        ("address", "data.t.a"),
        ("deposed", "00000001"),
        ("provider_name", "example.test/other/t"),
    ] {
        let mut delete = delete.clone();
        delete[key] = value.into();
        let plan = plan([delete, create.clone()]);
        assert!(!Turnover::planned(&plan).may_hold_twins(), "{value}");
    }
    assert!(Turnover::planned(&plan([delete, create])).may_hold_twins());
}

#[test]
fn an_object_of_unknowns_takes_what_the_others_leave() {
    for input in [json!("x"), Value::Null] {
        let found = twins(&plan([
            change("delete", "t.a", json!({"input": input})),
            change("delete", "t.b", json!({"input": "id-of-a"})),
            change("create", "t.c", json!({"input": "?"})),
            change("create", "t.d", json!({"input": input})),
        ]));
        assert_eq!(pairs(&found.likely()), ["t.a t.d", "t.b t.c"]);
    }
}

#[test]
fn unknowns_alone_are_no_sign_where_something_is_really_new() {
    let found = twins(&plan([
        change("delete", "t.a", json!({"name": "a", "size": 5})),
        change("create", "t.b", json!({"name": "?", "size": 5})),
        change("create", "suffix.b", json!({})),
    ]));
    assert_eq!(found.pairs.len(), 1);
    assert!(found.likely().is_empty());
}

#[test]
#[rustfmt::skip]
fn equal_objects_are_paired_only_by_a_rule_that_fits_all_their_addresses() {
    for (old, new, expected) in [
        ("t.a[0] t.a[1]", "t.b[1] t.b[0]", &["t.a[0] t.b[0]", "t.a[1] t.b[1]"][..]),
        ("t.a t.b", "module.m.t.b module.m.t.a", &["t.a module.m.t.a", "t.b module.m.t.b"]),
        ("t.a t.b", r#"t.c["b"] t.c["a"]"#, &[r#"t.a t.c["a"]"#, r#"t.b t.c["b"]"#]),
        ("t.a t.b", "t.c t.d", &[]),
        ("t.a", "module.m.t.a t.b", &[]),
        ("t.a[0] t.a[1]", r#"t.a["x"] t.a["y"]"#, &[]),
        ("module.a.t.x module.b.t.x", "module.c.t.x module.d.t.x", &[]),
    ] {
        let found = twins(&all_alike(old, new, &json!({"size": 5})));
        assert_eq!(pairs(&found), expected, "{old}");
        assert_eq!(found.ambiguous.len(), usize::from(expected.is_empty()), "{old}");
    }
}

#[test]
fn equal_objects_follow_the_others_of_their_module() {
    let module = |action, name: &str, queue: &str| {
        [
            change(action, &format!("{name}.q.x"), json!({"name": queue})),
            change(action, &format!("{name}.t.x"), json!({"size": 5})),
        ]
    };
    let modules = [
        module("delete", "module.m[0]", "one"),
        module("delete", "module.m[1]", "two"),
        module("create", r#"module.m["a"]"#, "two"),
        module("create", r#"module.m["b"]"#, "one"),
    ];
    let found = pairs(&twins(&plan(modules.concat())));
    assert_eq!(found[1], r#"module.m[0].t.x module.m["b"].t.x"#);
}

#[test]
fn a_changed_key_is_doubted_where_the_values_fit_any_key() {
    for (is_doubted, values, sibling) in [
        (true, json!({"length": 16, "result": "*"}), None),
        (true, json!({"length": 4}), Some(json!({"length": 4}))),
        (true, json!({}), None),
        (false, json!({"length": 4}), Some(json!({"length": 5}))),
        (false, json!({"name": "db", "result": "*"}), None),
    ] {
        let changes = [
            change("delete", r#"t.user["alice"]"#, values.clone()),
            change("create", r#"t.user["bob"]"#, values.clone()),
        ];
        let sibling = sibling.map(|values| change("no-op", r#"t.user["carol"]"#, values));
        let found = twins(&plan(changes.into_iter().chain(sibling)));
        assert_eq!(found.pairs[0].doubt.is_some(), is_doubted, "{values}");
    }
}

#[test]
#[rustfmt::skip]
fn a_block_is_as_wide_as_all_that_moves_alike() {
    for (moves, staying, expected) in [
        ("t.a[0]>t.b[0] t.a[1]>t.b[1]", None, "t.a>t.b"),
        ("t.a[0]>t.b[0]", Some("t.a[1]"), "t.a[0]>t.b[0]"),
        ("t.a[0]>t.b[0]", Some("t.b[1]"), "t.a[0]>t.b[0]"),
        ("t.a[0]>t.b[1] t.a[1]>t.b[0]", None, "t.a[0]>t.b[1] t.a[1]>t.b[0]"),
        (r#"t.a["x.y]"]>module.m.t.a["x.y]"]"#, None, "t.a>module.m.t.a"),
        ("module.a[0].t.x>module.b[0].t.x module.a[1].u.y>module.b[1].u.y", None, "module.a>module.b"),
        ("module.a.t.x>module.a[0].t.x", None, "module.a>module.a[0]"),
        ("module.a.module.b.t.x>module.b.t.x", Some("module.a.t.y"), "module.a.module.b>module.b"),
        ("module.a.t.x>module.b.t.x module.a.t.y>t.y", None, "module.a.t.x>module.b.t.x module.a.t.y>t.y"),
    ] {
        let both = |pair: &str| {
            let (from, to) = pair.split_once('>').unwrap();
            [("delete", from), ("create", to)].map(|(action, it)| change(action, it, json!({"name": pair})))
        };
        let staying = staying.map(|address| change("no-op", address, json!({})));
        let plan = plan(moves.split(' ').flat_map(both).chain(staying));
        let found = twins(&plan).pairs;
        let blocks = wide_blocks(&found, &plan).into_iter().map(|b| format!("{}>{}", b.from, b.to));
        assert_eq!(Vec::from_iter(blocks).join(" "), expected);
    }
}

#[test]
fn a_trial_must_keep_the_same_object_and_add_no_change() {
    let values = json!({"id": "1", "name": "a", "size": 5, "note": ""});
    let first = all_alike("t.a", "t.b", &values);
    let found = twins(&first).pairs;
    for (action, side, name, value, expected) in [
        ("no-op", "after", "size", json!(5), None),
        ("update", "after", "note", json!(null), None),
        ("update", "after", "size", json!(6), Some("over size")),
        ("no-op", "before", "id", json!("2"), Some("not find")),
        ("create", "after", "size", json!(5), Some("not find")),
    ] {
        let mut moved = change(action, "t.b", values.clone());
        moved["change"][side][name] = value;
        let why = objections(&found, &first, &plan([moved])).remove(0);
        assert_eq!(why.is_some(), expected.is_some(), "{why:?}");
        assert!(why.unwrap_or_default().contains(expected.unwrap_or("")));
    }
    let trial = plan(["t.b", "t.c"].map(|address| change("update", address, json!({}))));
    assert_eq!(gained_change(&found, &first, &trial).unwrap(), "t.c");
    assert_eq!(gained_change(&found, &trial, &trial), None);
}

/// Comparing each with each would make this run for minutes.
#[test]
fn thousands_are_matched_through_their_rarest_values() {
    let side = |action, block: &'static str, names: &'static str| {
        (0..4000).map(move |n| {
            let values = json!({"size": 5, "name": format!("{names}{n}")});
            change(action, &format!("{block}[{n}]"), values)
        })
    };
    let old = side("delete", "t.a", "same").chain(side("delete", "t.c", "old"));
    let new = side("create", "t.b", "same").chain(side("create", "t.d", "new"));
    let plan = plan(old.chain(new));
    let found = twins(&plan);
    assert_eq!(found.pairs.len(), 4000);
    assert_eq!(wide_blocks(&found.pairs, &plan).len(), 1);
    assert_eq!(note_before_prompt(&found).unwrap().lines().count(), 8);
}

#[test]
fn each_engines_way_to_print_an_unknown_block_is_read() {
    for unknown in [
        "",
        "      + disk (known after apply)\n",
        "      + disk {\n          + size = (known after apply)\n        }\n",
    ] {
        let disk = "      - disk {\n          - size = 8 -> null\n        }\n";
        let text = format!(
            "Terraform will perform the following actions:\n\n  # t.a will be destroyed\n  \
             - resource \"t\" \"a\" {{\n      - image = \"x\" -> null\n{disk}{disk}    }}\n\n  \
             # t.b will be created\n  + resource \"t\" \"b\" {{\n      + image = \"x\"\n{unknown}    \
             }}\n\nPlan: 1 to add, 0 to change, 1 to destroy.\n"
        );
        let printed = Log::of_text(&text).destructive_plans.remove(0);
        let found = Twins::among(
            Turnover::printed(&printed),
            &Configuration::default(),
            &State::default(),
        );
        assert_eq!(pairs(&found.likely()), ["t.a t.b"], "{unknown}");
    }
}
