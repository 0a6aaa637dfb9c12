//! A history that is damaged, shared or large changes nothing for a run.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::time::{Duration, SystemTime};

use super::*;

#[test]
fn a_damaged_entry_is_skipped_and_named() {
    let damages = [
        (r#"printf '\377\000junk' > "$FILE""#, "it is damaged"),
        (
            r#"head -c 99 "$FILE" > cut && mv cut "$FILE""#,
            "it is damaged",
        ),
        (r#": > "$FILE""#, "it is damaged"),
        (
            r#"echo '{"format_version": 2}' > "$FILE""#,
            "its format_version is 2",
        ),
        (r#"rm "$FILE" && mkdir "$FILE""#, "it is not a file"),
        (r#"rm "$FILE" && mkfifo "$FILE""#, "it is not a file"),
        (
            r#"dd if=/dev/null of="$FILE" bs=1 seek=4000000000"#,
            "it is too large",
        ),
    ];
    each(damages, |(damage, cause)| {
        let project = Project::scripted();
        fail(project.tfw("plan"), "first");
        fail(project.tfw("plan"), "second");
        let newest = project.kept_runs().pop().unwrap();
        project.bash(damage).env("FILE", newest).run().exited(0);

        let last = project.tfw("explain --last").run();
        last.exited(0)
            .said(cause)
            .printed("the last run that can be read");
        assert_eq!(project.tfw("plan").run().exited(0).stderr, "");
        assert_eq!(errors_in(project.tfw("history")), ["first"]);
        assert_eq!(answer(project.tfw("history"))["skipped"], 1);
    });
}

#[test]
fn a_history_that_cannot_be_written_changes_no_run() {
    let project = Project::scripted();
    let expected = project.tfw("--history off plan").env("FAIL", "x").run();
    project.write("file", "");
    project.write("blocked/history-v1", "");
    fs::create_dir_all(project.path("linked/target")).unwrap();
    symlink("target", project.path("linked/history-v1")).unwrap();
    // No file may grow, as on a full disk.
    let full = ("ulimit -f 0;", "full");
    project.script(
        project.engine.name(),
        r#"[ -z "$FAIL" ] || { echo "Error: x" >&2; exit 1; }"#,
    );
    each(
        [("", "file/a"), ("", "blocked"), ("", "linked"), full],
        |(limit, folder)| {
            let tfw =
                |command| project.bash(&format!("{limit} $WRAPPER --history {folder} {command}"));
            assert_eq!(tfw("plan").run().exited(0).stderr, "");
            assert_eq!(
                tfw("plan").env("FAIL", "x").run().exited(1).stderr,
                expected.stderr
            );
            tfw("explain --last").run().exited(1).said(folder);
        },
    );
    assert!(
        everything_in(&project.path("full"))
            .iter()
            .all(|path| path.is_dir())
    );
    assert_eq!(everything_in(&project.path("linked/target")).len(), 1);
}

#[test]
fn only_the_user_can_read_it_and_a_named_folder_keeps_its_mode() {
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    each(["0", "277"], |umask| {
        let project = Project::scripted();
        project.script(project.engine.name(), "");
        let script = format!(
            "mkdir -m 755 named; umask {umask}; $WRAPPER plan && $WRAPPER --history named plan"
        );
        project.bash(&script).run().exited(0);
        assert_eq!(mode(&project.path("named")), 0o755);
        let folders = [project.history_folder(), project.path("named/history-v1")];
        let own: Vec<_> = folders.iter().flat_map(|f| everything_in(f)).collect();
        assert_eq!(own.len(), 7, "{own:?}");
        for path in own {
            assert_eq!(mode(&path), if path.is_dir() { 0o700 } else { 0o600 });
        }
    });
}

#[test]
fn runs_at_once_are_all_kept() {
    let project = Project::scripted();
    let runs: Vec<_> = (0..12).map(|_| project.tfw("plan").spawn()).collect();
    for mut run in runs {
        assert_eq!(run.finish().exited(0).stderr, "");
    }
    let history = answer(project.tfw("history"));
    assert_eq!(history["runs"].as_array().unwrap().len(), 12);
}

#[test]
fn successes_push_out_only_successes_even_if_the_clock_went_back() {
    let project = Project::scripted();
    fail(project.tfw("plan"), "old");
    project.tfw("plan").run().exited(0);
    let success = project.kept_runs().pop().unwrap();
    for count in 10..50 {
        let name = format!("90000000000000{count}-0-succeeded.json");
        fs::copy(&success, success.with_file_name(name)).unwrap();
    }
    project.tfw("validate").run().exited(0);
    assert_eq!(project.kept_runs().len(), 31);
    assert_eq!(errors_in(project.tfw("history")), ["old"]);
    assert_eq!(
        answer(project.tfw("history"))["runs"][0]["command"],
        "validate"
    );
}

#[test]
fn large_runs_are_shortened_and_push_out_older_ones() {
    let project = Project::scripted();
    fail(project.tfw("plan"), "old");
    let old = project.kept_runs().pop().unwrap();
    let filler = old.with_file_name("9000000000000000-0-failed.json");
    fs::write(filler, " ".repeat(2_000_000)).unwrap();
    let done = r#"seq -f 'a.b[%g]: Creation complete after 0s' 40000"#;
    project.script_engine(&format!("{done}; echo 'Error: large' >&2; exit 1"));
    project.tfw("apply -auto-approve").run().exited(1);
    let [kept] = &project.kept_runs()[..] else {
        panic!("{:?}", project.kept_runs());
    };
    assert!(kept.metadata().unwrap().len() <= 512 * 1024);
    let last = project.tfw("explain --last").run();
    last.printed("Error: large")
        .printed("too large to keep whole");
}

#[test]
fn a_stale_configuration_goes_and_what_is_not_tfws_stays() {
    let project = Project::scripted();
    let store = project.history_folder().join("history-v1");
    let long_ago = SystemTime::now() - Duration::from_secs(100 * 24 * 3600);
    let [stale, shared, fresh] = ["0", "1", "2"].map(|d| format!("{0}-{0}", d.repeat(16)));
    for (folder, file, is_old) in [
        (&*stale, "1-0-failed.json", true),
        (&*shared, "notes.txt", true),
        (&*fresh, "1-0-failed.json", false),
        ("photos", "1-0-failed.json", true),
    ] {
        project.write(store.join(folder).join(file), "");
        let folder = fs::File::open(store.join(folder)).unwrap();
        if is_old {
            folder.set_modified(long_ago).unwrap();
        }
    }
    project.tfw("plan").run().exited(0);
    let left = [&*stale, &shared, &fresh, "photos"].map(|f| everything_in(&store.join(f)).len());
    assert_eq!(left, [0, 2, 2, 2]);
}
