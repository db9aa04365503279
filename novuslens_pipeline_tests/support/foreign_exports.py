"""Small exports of our own, in other tools' formats. Each hides a marked secret."""

from datetime import UTC, timedelta

from novuslens_pipeline_tests.support.bench import NOW, ago
from novuslens_pipeline_tests.support.canary import MARK
from novuslens_pipeline_tests.support.registers import MODEL, register

SECRET = f"{MARK}-secret"
ACCOUNT = "111122223333"
ENTERPRISE = "urn:ietf:params:scim:schemas:extension:enterprise:2.0:User"
YESTERDAY_SECONDS = int((NOW - timedelta(1)).replace(tzinfo=UTC).timestamp())


def stored(address, *needs, module=None, keys=(None,), **attributes):
    *mode, kind, name = address.split(".")
    instance = {"attributes": {"password": SECRET, **attributes}, "dependencies": list(needs)}
    return {
        "module": module,
        "mode": mode[0] if mode else "managed",
        "type": kind,
        "name": name,
        "instances": [instance | {"index_key": key} for key in keys],
    }


def state(*resources, lineage="one"):
    outputs = {"key": {"value": SECRET}}
    return {"version": 4, "lineage": lineage, "outputs": outputs, "resources": list(resources)}


STATE = state(
    stored(
        "aws_db_instance.ledger",
        tags={"Name": "Ledger", "Owner": "jo", "acme:Team": "Finance", "Token": SECRET},
        arn=f"arn:aws:rds:eu-west-1:{ACCOUNT}:db:{SECRET}",
    ),
    stored("aws_iam_role_policy.reads", "data.aws_iam_policy_document.reads"),
    stored("data.aws_iam_policy_document.reads", "aws_db_instance.ledger"),
    stored("aws_iam_user.staff", keys=[SECRET]),
    stored(
        "aws_instance.web",
        "aws_iam_role_policy.reads",
        "aws_instance.gone",
        module=f'module.shop["{SECRET}"]',
        keys=[0, 1],
    ),
    stored("aws_sqs_queue.mail", tags={"owner": f"{MARK}@example.org"}),
)


def item(kind, own_id, *related, **more):
    return {
        "resourceType": f"AWS::{kind}",
        "resourceId": own_id,
        "awsAccountId": ACCOUNT,
        "awsRegion": "eu-west-1",
        "configuration": {"password": SECRET},
        "relationships": [
            {"name": words, "resourceType": f"AWS::{other}", "resourceId": other_id}
            for words, other, other_id in related
        ],
    } | more


SNAPSHOT = {
    "configurationItems": [
        item(
            "EC2::Instance",
            "i-0000aaaa",
            ("Is attached to Volume", "EC2::Volume", "vol-0000aaaa"),
            ("Contains NetworkInterface", "EC2::NetworkInterface", "eni-0000aaaa"),
            tags={"Name": "Till", "team": "shop", "key": SECRET},
        ),
        item("EC2::Volume", "vol-0000aaaa", ("Is attached to", "EC2::Instance", "i-0000aaaa")),
        item(
            "EC2::NetworkInterface",
            "eni-0000aaaa",
            ("Is attached to Instance", "EC2::Instance", "i-0000aaaa"),
            ("Is contained in Subnet", "EC2::Subnet", "subnet-0000aaaa"),
        ),
        item("EC2::Subnet", "subnet-0000aaaa"),
        item("Lambda::Function", "orders"),
        item("DynamoDB::Table", "orders"),
        item("IAM::User", SECRET, resourceName=SECRET),
        item("S3::Bucket", "old", configurationItemStatus="ResourceDeleted"),
    ]
}

# Service, span and parent.
SPANS = [("Web", 1, 0), ("Web", 2, 1), ("cart", 3, 2), ("cart", 4, 2), ("db", 5, 3), ("db", 6, 99)]


def otlp(spans=SPANS, encode=bytes.hex, scopes="scopeSpans"):
    def group(service, own, parent):
        span = {
            "traceId": encode((0xFBFF).to_bytes(16)),
            "spanId": encode(own.to_bytes(8)),
            "parentSpanId": encode(parent.to_bytes(8)) if parent else "",
            "name": SECRET,
            "startTimeUnixNano": str(YESTERDAY_SECONDS * 10**9),
            "attributes": [{"key": "token", "value": {"stringValue": SECRET}}],
        }
        named = {"host.name": SECRET, "service.name": service}
        attributes = [{"key": k, "value": {"stringValue": value}} for k, value in named.items()]
        return {"resource": {"attributes": attributes}, scopes: [{"spans": [span]}]}

    return {"resourceSpans": [group(*span) for span in spans]}


def jaeger_trace(spans=SPANS):
    def span(service, own, parent):
        reference = {"refType": "CHILD_OF", "traceID": "fbff", "spanID": f"{parent:x}"}
        return {
            "traceID": "fbff",
            "spanID": f"{own:016x}",
            "references": [reference] if parent else None,
            "startTime": YESTERDAY_SECONDS * 10**6,
            "processID": f"p-{service}",
            "tags": [{"key": "token", "value": SECRET}],
        }

    processes = {f"p-{service}": {"serviceName": service} for service, _, _ in spans}
    return {"traceID": "fbff", "spans": [span(*each) for each in spans], "processes": processes}


def user(number, department=None, **more):
    return {
        "schemas": ["urn:ietf:params:scim:schemas:core:2.0:User"],
        "id": f"{MARK}-{number}",
        "userName": f"{MARK}.{number}",
        "password": SECRET,
        "emails": [{"value": f"{MARK}.{number}@example.org", "primary": True}],
        ENTERPRISE: {"department": department},
    } | more


def scim_list(*resources, **more):
    schemas = ["urn:ietf:params:scim:api:messages:2.0:ListResponse"]
    return {"schemas": schemas, "totalResults": len(resources), "Resources": list(resources)} | more


def paged(own_id, service, hours=None, **more):
    """A PagerDuty incident that began two days ago."""
    return {
        "id": own_id,
        "title": SECRET,
        "status": "resolved" if hours else "triggered",
        "created_at": ago(2),
        "last_status_change_at": ago(2, hours=-(hours or 0)),
        "service": service and {"id": "P1", "summary": service},
    } | more


CARD = {
    "name": "Quote Agent",
    "url": f"https://example.org/?key={SECRET}",
    "capabilities": {},
    "skills": [{"id": "quote", "name": "Give a quote", "description": SECRET}, {"name": "Refund"}],
}

PERSON = {"display_value": f"{MARK} Owner", "value": f"{MARK}-user"}
CMDB = {
    "result": [
        {
            "sys_id": "a" * 32,
            "name": "Quay Ledger",
            "sys_class_name": {"display_value": "Application", "value": "cmdb_ci_appl"},
            "support_group": {"display_value": "Quay Support", "value": "c" * 32},
            "vendor": "Quaysoft",
            "owned_by": PERSON,
            "assigned_to": PERSON,
            "comments": SECRET,
        },
        {"sys_id": "b" * 32, "name": "quay-01", "managed_by": PERSON, "install_status": "1"},
        {
            "parent": {"display_value": "Quay Ledger", "value": "a" * 32},
            "type": "Runs on::Runs",
            "child": {"display_value": "quay-01", "value": "b" * 32},
            "sys_created_by": f"{MARK}-user",
        },
    ]
}
ANALYSIS = [
    {
        "Applications": "Quay Ledger",
        "Business Service": "Pay a carrier",
        "Comments": SECRET,
        "MTPD": "8 hours",
        "Process": "Approve invoices",
        "Process Owner": f"{MARK} Owner",
        "RTO (min)": "120",
    }
]

EXAMPLES = {
    "terraform": STATE,
    "aws-config": SNAPSHOT,
    "otlp": otlp(),
    "jaeger": {"data": [jaeger_trace()], "total": 0, "errors": None},
    "scim": scim_list(user(1, "Desk"), user(2, "Yard"), user(3, "Yard", active=False), user(4)),
    "incidents": {"incidents": [paged("Q1", "Ledger", 3), paged("Q2", None)], "more": False},
    "servicenow": CMDB,
    "bia": ANALYSIS,
    "agent-card": CARD,
}
# Those that are not JSON.
PACKED_EXAMPLES = {"dora": register(), "archimate": MODEL}
