//! What `tfw fix` says of the objects that it imports, and of those that it does not.

use shell_words::quote;

use super::attempt::{Declined, Import, Mismatch};
use super::candidates::Candidates;
use crate::engine::{Client, shell};
use crate::fix::remark::{Remark, list};
use crate::plan::Plan;
use crate::report::live::Secrets;
use crate::report::{Options, capped, counted};

const MOST_DIFFERENCES: usize = 10;

/// Tells of the import blocks that go into the file of this name.
pub fn on_adopted(candidates: &Candidates, file: &str, is_written: bool) -> Option<Remark> {
    let adopted = &candidates.adopted;
    let blocks = counted(adopted.len(), "import block");
    let headline = match is_written {
        true => {
            format!("wrote {blocks} to {file}. A new plan confirms that the next apply imports:")
        }
        false => {
            format!("found {blocks} for {file}; add `--write` to keep what a trial plan imported:")
        }
    };
    let lines = adopted.iter().flat_map(|(import, mismatch)| {
        let remark = match mismatch {
            Mismatch { lines, .. } if lines.is_empty() => "with no change",
            Mismatch { is_own: true, .. } => {
                "made by the failed run, and the apply will finish it:"
            }
            _ => "which may be someone else's, and the apply will change it:",
        };
        let Import { lead, id } = import;
        [format!("{}: {id}, {remark}", lead.address)]
            .into_iter()
            .chain(differences(mismatch))
    });
    let message = list(&headline, lines)
        + "\nAn import block applies in every workspace. Delete these once they have been applied.";
    let is_unsafe = |(_, found): &(_, Mismatch)| !found.lines.is_empty() && !found.is_own;
    (!adopted.is_empty()).then(|| match adopted.iter().any(is_unsafe) {
        true => Remark::Open(message),
        false => Remark::Done(message),
    })
}

pub fn on_declined(candidates: &Candidates) -> Option<Remark> {
    let declined = || candidates.declined.values();
    let lines = declined().flat_map(|(import, why)| {
        let line = format!("{}: {}", import.lead.address, reason(&import.id, why));
        let mismatch = match why {
            Declined::Differs(mismatch) => Some(mismatch),
            _ => None,
        };
        [line]
            .into_iter()
            .chain(mismatch.into_iter().flat_map(differences))
    });
    let count = candidates.declined.len();
    let mut message = list(
        &format!("no import for {}:", counted(count, "object")),
        lines,
    );
    let mut hints = Vec::new();
    for hint in declined().filter_map(|(_, why)| hint(why)) {
        if !hints.contains(&hint) {
            hints.push(hint);
            message += &format!("\n{hint}");
        }
    }
    (count > 0).then_some(Remark::Open(message))
}

pub fn on_nameless(count: usize) -> Remark {
    Remark::Open(format!(
        "no import for {} in which the log names no resource. A record from `tfw --report FILE \
         apply` would.",
        counted(count, "error")
    ))
}

/// The commands for an engine that has no import blocks.
pub fn on_commands(candidates: &Candidates, client: &Client, plan: &Plan) -> Option<Remark> {
    let mut secrets = Secrets::default();
    secrets.learn_inputs(client);
    secrets.redactor.hide_plan(plan);
    let options = Options::new(client, &secrets);
    let mut start = options.environment("import");
    start.push(shell::engine_command(client) + " import");
    start.extend([options.named(&["state"]), options.variables()].concat());
    let commands = candidates.adopted.iter().map(|(Import { lead, id }, _)| {
        let command = format!("{} {} {}", start.join(" "), quote(&lead.address), quote(id));
        shell::guarded(command, |text| secrets.redactor.command(text) != text)
    });
    let headline = "import blocks came with Terraform 1.5, so here are the commands. No plan has \
                    proved them, and each writes to the state:";
    let caution = "\nThen read a plan before you apply. An object that it would change or replace \
                   may be someone else's: `state rm` lets go of it.";
    (!candidates.adopted.is_empty()).then(|| Remark::Open(list(headline, commands) + caution))
}

fn differences(mismatch: &Mismatch) -> impl Iterator<Item = String> {
    let shown = capped(&mismatch.lines, MOST_DIFFERENCES);
    shown.into_iter().map(|line| format!("    {line}"))
}

fn reason(id: &str, why: &Declined) -> String {
    match why {
        Declined::NoId => "its id is not known, or holds a secret".to_owned(),
        Declined::Untargeted => "the plan's targets leave it out".to_owned(),
        Declined::Replacing => {
            "it is being replaced under create_before_destroy, so the state has an object there"
                .to_owned()
        }
        Declined::Absent => format!("the provider finds no object with the id {id}"),
        Declined::Failed(error) => format!("the import of {id} failed ({error})"),
        Declined::Renamed => format!("the configuration now gives it another name than {id} has"),
        Declined::Held(other) => format!("the state already holds {id} as {other}"),
        Declined::Shared(other) => format!("{other} is for the same object, {id}"),
        Declined::Replaced(paths) if paths.is_empty() => format!("the plan would replace {id}"),
        Declined::Replaced(paths) => {
            format!(
                "the plan would replace {id}, because of {}",
                paths.join(", ")
            )
        }
        Declined::Harms(other) => {
            format!("with {id} imported, the plan would destroy or replace {other}")
        }
        Declined::Differs(_) => format!("{id} exists, but the apply would change it:"),
    }
}

fn hint(why: &Declined) -> Option<&'static str> {
    Some(match why {
        Declined::NoId => {
            "Where you can find the id, write an `import` block with `to` and `id` \
             yourself. The provider's page on the type gives the id's form."
        }
        Declined::Differs(Mismatch {
            is_only_unset: true,
            ..
        }) => {
            "An argument that goes from null may be only the provider's own setting, which no import \
             reads. If the object is yours, add `--unsafe`."
        }
        Declined::Differs(_) => {
            "An object that differs may be someone else's. If it is yours, add `--unsafe`; if not, \
             choose another name."
        }
        Declined::Absent => "Where there is no object, the next apply creates it.",
        Declined::Replacing => {
            "The old and the new object of such a replacement need different names."
        }
        Declined::Held(_) | Declined::Shared(_) => {
            "One object can have only one address. Give each its own name, or use a `moved` block \
             if the resource was renamed."
        }
        Declined::Replaced(_) | Declined::Harms(_) => {
            "tfw writes no import that leads to a replacement. Make the configuration match the \
             object, or choose another name."
        }
        _ => return None,
    })
}
