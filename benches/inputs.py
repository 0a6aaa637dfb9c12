"""The configurations and logs that the rows work on."""

import itertools
import random
from collections.abc import Callable
from pathlib import Path

from measure import ROOT

MEGABYTE = 1_000_000

ONE_RESOURCE = 'resource "terraform_data" "only" {}\n'

FAILS_ONCE = (ROOT / "examples/late-token/main.tf").read_text()


def fails_once_before(changes: int) -> str:
    """Its changes wait behind the failure, so that both plans hold them all."""
    return f"""{FAILS_ONCE}
resource "terraform_data" "waiting" {{
  count      = {changes}
  input      = {{ name = "item-${{count.index}}", ports = [80, 443] }}
  depends_on = [terraform_data.service]
}}
"""


def rest_objects(url: str, count: int) -> str:
    return f"""terraform {{
  required_providers {{
    restapi = {{ source = "hashicorp/restapi" }}
  }}
}}

provider "restapi" {{
  uri = "{url}"
}}

resource "restapi_object" "untouched" {{
  count = {count}
  path  = "/items"
  data  = jsonencode({{ id = "item-${{count.index}}" }})
}}
"""


def large_objects(megabytes: int) -> dict[str, str]:
    """The files of a stack with a state of that size, in which no value is there twice.

    The objects are few, since the engine rewrites a local state for each of them.
    """
    stack = f"""resource "terraform_data" "large" {{
  count            = {megabytes // 2}
  triggers_replace = "${{count.index}}-${{file("text")}}"
}}
"""
    return {"stack.tf": stack, "text": random.Random(0).randbytes(MEGABYTE).hex()}


def terragrunt_retry_rule(sleep_seconds: int) -> str:
    return f"""errors {{
  retry "inconsistent" {{
    retryable_errors   = [".*inconsistent.*"]
    max_attempts       = 3
    sleep_interval_sec = {sleep_seconds}
  }}
}}
"""


def progress(n: int) -> str:
    """What an apply prints for one resource, colours included."""
    start = f"\x1b[0m\x1b[1mmodule.fleet.aws_instance.worker[{n % 1000}]"
    lines = [
        f"{start}: Creating...\x1b[0m\x1b[0m",
        f"{start}: Still creating... [00m10s elapsed]\x1b[0m\x1b[0m",
        *(f"{start} (local-exec):\x1b[0m \x1b[0mUnpacking part {i} of build {n}" for i in range(5)),
        f"{start}: Creation complete after 14s [id=i-{n:017x}]\x1b[0m",
    ]
    return "\n".join(lines) + "\n"


def error(n: int) -> str:
    """One of three errors: a curable one, a permanent one, and one that no pattern knows."""
    call = f"creating SQS Queue (jobs-{n}): operation error SQS: CreateQueue, https response error"
    summary = [
        f"{call} StatusCode: 400, RequestID: {n:032x}, api error ThrottlingException: Rate exceeded",
        f"{call} StatusCode: 403, RequestID: {n:032x}, api error AccessDenied: Access denied",
        f"queue jobs-{n} was weighed and found wanting",
    ][n % 3]
    return f"""╷
│ Error: {summary}
│
│   with aws_sqs_queue.jobs[{n}],
│   on queues.tf line 1, in resource "aws_sqs_queue" "jobs":
│    1: resource "aws_sqs_queue" "jobs" {{
│
╵
"""


def failed_run(n: int) -> str:
    """About 27 kB: forty resources, and then an error."""
    return "".join(progress(n * 40 + i) for i in range(40)) + error(n)


def write_log(path: Path, megabytes: int, piece: Callable[[int], str]) -> Path:
    with path.open("wb") as log:
        for n in itertools.count():
            log.write(piece(n).encode())
            if log.tell() >= megabytes * MEGABYTE:
                break
    return path
