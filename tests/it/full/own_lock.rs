//! A lock that this run left in S3 or DynamoDB is released, and nobody else's is.

use crate::support::*;

const RELEASED: &str = "tfw: released this run's own state lock";
const UNAVAILABLE: Failure = Failure::Error(500, "InternalError", "Please try again.");

/// An S3 backend on moto, with these further settings, behind a proxy that fails on request.
fn on_s3(engine: &Engine, settings: &str) -> (Project, FaultyAws) {
    let mut project = Project::new(engine, "output \"a\" { value = 1 }");
    let aws = FaultyAws::without_provider(&mut project);
    let url = aws.url();
    let endpoints = match engine.version() {
        "0.12.31" | "0.13.7" | "1.3.9" | "1.5.7" => format!(
            "endpoint = \"{url}\"\ndynamodb_endpoint = \"{url}\"\nsts_endpoint = \"{url}\"\n\
             iam_endpoint = \"{url}\"\nforce_path_style = true\nmax_retries = 0"
        ),
        _ => "use_path_style = true\nskip_requesting_account_id = true\nmax_retries = 1".to_owned(),
    };
    aws.ask(
        &project,
        "[aws('s3').create_bucket(Bucket='states'), aws('dynamodb').create_table(\
         TableName='locks', BillingMode='PAY_PER_REQUEST', \
         KeySchema=[{'AttributeName': 'LockID', 'KeyType': 'HASH'}], \
         AttributeDefinitions=[{'AttributeName': 'LockID', 'AttributeType': 'S'}])]",
    );
    // Other tests' engines, which run at the same time, must not seem to share this state.
    let key = url.rsplit(':').next().unwrap();
    let backend = format!(
        "terraform {{\nbackend \"s3\" {{\nbucket = \"states\"\nkey = \"{key}\"\n\
         region = \"us-east-1\"\nskip_credentials_validation = true\n\
         skip_metadata_api_check = true\n{endpoints}\n{settings}\n}}\n}}\n"
    );
    project.write("backend.tf", backend);
    project.bare("init").run().exited(0);
    (project, aws)
}

#[track_caller]
fn assert_released(project: &Project, aws: &FaultyAws, faults: impl IntoIterator<Item = Fault>) {
    faults.into_iter().for_each(|fault| aws.stage(fault));
    let run = project.tfw("apply -auto-approve").slow().run();
    run.exited(0).explained(RELEASED);
    aws.assert_all_struck();
    project.bare("plan").run().exited(0);
}

#[apply(each_version)]
fn a_lock_in_dynamodb_is_released(engine: &Engine) {
    let (project, aws) = on_s3(engine, "dynamodb_table = \"locks\"");
    let unlock = Fault::before("DeleteItem", UNAVAILABLE).times(2, 0);
    assert_released(&project, &aws, [unlock]);
    let lock = Fault::after("PutItem.*Info", UNAVAILABLE);
    assert_released(&project, &aws, [lock]);
}

#[apply(each_of)]
#[engines(terraform_1_15_5, opentofu_1_11_5)]
fn a_lock_file_is_released(engine: &Engine) {
    let (project, aws) = on_s3(engine, "use_lockfile = true");
    let faults = [
        Fault::before(r"DELETE \S+tflock", UNAVAILABLE),
        Fault::before(r"GET \S+tflock", UNAVAILABLE),
        Fault::after(r"PUT \S+tflock", Failure::HangUp),
    ];
    for fault in faults {
        assert_released(&project, &aws, [fault]);
    }
}

/// Someone breaks the lock and takes it, first while the engine runs and then while tfw backs off.
/// All but its id is as this run's was.
#[apply(each_of)]
#[engines(terraform_1_15_5, opentofu_1_11_5)]
fn a_lock_file_that_changed_hands_is_left(engine: &Engine) {
    let (project, aws) = on_s3(engine, "use_lockfile = true");
    let url = aws.url();
    let object = format!(
        "Bucket='states', Key='{}.tflock'",
        url.rsplit(':').next().unwrap()
    );
    let lock = format!("json.load(s3.get_object({object})['Body'])");
    project.write(
        "thief.py",
        format!(
            "import boto3, json\ns3 = boto3.client('s3')\n\
             s3.put_object({object}, Body=json.dumps({lock} | {{'ID': '{OTHERS_LOCK}'}}))"
        ),
    );
    let steal = add_thief(&project);
    let assert_left = || {
        let run = project.tfw("apply -auto-approve").slow().run();
        run.ended("failed").explained("another run holds the state");
        let unlock = project.bare("force-unlock -force").arg(OTHERS_LOCK);
        unlock.run().exited(0);
    };

    assert_left();

    project.before_each_call(&format!("[ $subcommand = force-unlock ] && {steal}"));
    aws.stage(Fault::before(r"DELETE \S+tflock", UNAVAILABLE));
    assert_left();
}

/// The lock is free in the end, but another run may have written the state meanwhile.
#[apply(each_of)]
#[engines(terraform_1_15_5, opentofu_1_11_5)]
fn a_lock_that_someone_broke_still_fails_the_run(engine: &Engine) {
    let (project, aws) = on_s3(engine, "dynamodb_table = \"locks\"");
    let path = aws.url().replace("http://127.0.0.1:", "states/");
    let key = format!("Key={{'LockID': {{'S': '{path}'}}}}");
    let script =
        format!("import boto3\nboto3.client('dynamodb').delete_item(TableName='locks', {key})");
    project.write("thief.py", script);
    add_thief(&project);
    let run = project.tfw("apply -auto-approve").slow().run();
    run.ended("failed").explained("no longer held the lock");
}

/// Has an apply run `thief.py`, and returns that command.
fn add_thief(project: &Project) -> String {
    let steal = format!("{} thief.py", tool("moto").join("bin/python").display());
    let provisioner = format!("provisioner \"local-exec\" {{ command = \"{steal}\" }}");
    let thief = format!("resource \"terraform_data\" \"a\" {{\n{provisioner}\n}}");
    project.write("thief.tf", thief);
    steal
}
