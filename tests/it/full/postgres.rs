//! Real races between the postgresql provider's transactions.

use crate::support::*;

const GRANTS: &str = r#"
resource "postgresql_grant" "usage" {
  count       = 10
  database    = "postgres"
  schema      = "sales"
  role        = "reader_${count.index}"
  object_type = "schema"
  privileges  = ["USAGE"]
}"#;

/// Keeps a grant from committing while the lock 0 is held, so that the race is certain to show.
const GATE: &str = "
CREATE FUNCTION gate() RETURNS event_trigger LANGUAGE plpgsql
  AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(0); END';
CREATE EVENT TRIGGER gate ON ddl_command_end EXECUTE FUNCTION gate();";

#[apply(each_of)]
#[engines(terraform_1_15_5, opentofu_1_11_5)]
#[approvals(auto, saved_plan)]
fn grants_that_race_for_one_schema_recover(engine: &Engine, approval: Approval) {
    let mut project = Project::new(engine, GRANTS).with_providers(&["postgresql-1.26.0"]);
    let postgres = Postgres::serving(&mut project);
    let query = |sql: &str| postgres.query(&project, sql);
    let roles = (0..10).map(|number| format!("CREATE ROLE reader_{number};"));
    query(&(roles.collect::<String>() + "CREATE SCHEMA sales;"));
    query(GATE);
    let mut gatekeeper = postgres.session(&project).spawn();
    gatekeeper
        .send("SELECT 'shut', pg_advisory_lock(0);\n")
        .wait_for("shut");

    let run = std::thread::scope(|scope| {
        let apply = scope.spawn(|| project.apply(approval, ""));
        let waiting = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'transactionid'";
        wait_until("one grant to wait for another", || {
            apply.is_finished() || query(waiting) != "0"
        });
        drop(gatekeeper);
        apply.join().unwrap()
    });

    run.ended("recovered")
        .said("pq: tuple concurrently updated")
        .explained("[database-transactions-collided]")
        .explained("-parallelism=5");
    let granted = "SELECT count(*) FROM pg_roles \
        WHERE rolname LIKE 'reader%' AND has_schema_privilege(oid, 'sales', 'USAGE')";
    assert_eq!(query(granted), "10");
    assert_eq!(project.state().addresses().len(), 10);
}
