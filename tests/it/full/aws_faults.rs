//! Passing faults of AWS, as the real provider reports them.

use crate::support::*;

#[test]
fn a_throttled_create_is_repeated_and_one_whose_answer_was_lost_is_not() {
    let hcl = r#"resource "aws_kms_key" "data" { count = 3 }"#;
    let mut project = Project::new(&Engine::any(), hcl);
    let aws = FaultyAws::serving(&mut project);
    let throttled = Failure::Error(400, "ThrottlingException", "Rate exceeded");
    aws.stage(Fault::before("CreateKey", throttled).times(3, 0));
    for failure in [
        Failure::Reset,
        Failure::HangUp,
        Failure::Page(502, "Bad Gateway"),
    ] {
        aws.stage(Fault::after("CreateKey", failure));
    }
    let run = project.tfw("apply -auto-approve").slow().run();
    run.after_attempts(2).said("connection reset by peer");
    run.because("uncertain-create");
    aws.assert_all_struck();
    assert_eq!(aws.calls("CreateKey"), 6);
    assert_eq!(aws.ask(&project, "len(aws('kms').list_keys()['Keys'])"), 3);
}
