"""The attributes of claims. Those that begin with ':' are ours: no document can state them."""

LISTED = ":listed"
# Named by telemetry that an importer read: declares a cell unless something else does.
SEEN = ":seen"
KIND = ":kind"
ALIAS = ":alias"
ALLOWED = ":allowed"
WEIGHT = ":weight"
DOMAIN_NAME = ":domain_name"
DOMAIN_TARGET = ":domain_recovery_target_hours"

NAME = "name"
PARENT = "parent"
OWNER = "owner"
ACCOUNT = "account"
STATUS = "status"
DOMAIN = "domain"
DEPENDS_ON = "depends_on"
TARGET = "recovery_target_hours"
ACHIEVED = "recovery_achieved_hours"

ABOUT_A_DOMAIN = [DOMAIN_NAME, DOMAIN_TARGET]
# A claim's value, when its source takes back what it said before.
CLEARED = ""
HOLDS = "true"
ENDS = "false"
# How catalogs refer to a person, and what is shown in place of a value that may be one.
USER = "user:"
WITHHELD = "[withheld]"

ACTIVE = "active"
ENDED = ["closed", "retired"]
OWNED_KINDS = ["service", "supplier", "agent"]
EVIDENCE = ["told", "shown", "measured"]
