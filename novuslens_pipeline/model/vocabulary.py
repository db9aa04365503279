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
DOMAIN_TOLERANCE = ":domain_tolerance_hours"
DOMAIN_POINT = ":domain_recovery_point_hours"
DOMAIN_CRITICAL = ":domain_critical"
DOMAIN_OWNER = ":domain_owner"
# Whether the domain `other` stops with this cell. It does, unless a source says otherwise.
SERVES_ESSENTIALLY = ":essential_to_domain"
# The rank that a register gives this supplier in the chain of the direct supplier `other`.
SUPPLY_RANK = ":supply_rank"
# Whether the export calls it retired. That asks for a decision, and closes nothing.
REPORTED_RETIRED = ":reported_retired"
# An operator's word on whether this name means the cell `other`.
SAME_AS = ":same_as"
# A register of information lists this supplier.
IN_REGISTER = ":in_register"
# What an importer keeps for its own next file. None of it is a fact of a cell.
# That a configuration item is a cluster or a service.
CLASS_OF_ITEM = ":class_of_item"
# Followed by a type's word: a relationship as it was sent. Its value is the type's meaning.
RELATIONSHIP = ":relationship "
SUPPORTS_EVERY_PROCESS = ":supports_every_process"
BOOKKEEPING = (CLASS_OF_ITEM, SUPPORTS_EVERY_PROCESS)

NAME = "name"
# What it takes to tell which cell an id means.
NAMING = (ALIAS, SAME_AS, LISTED, SEEN, NAME, KIND)
PARENT = "parent"
OWNER = "owner"
ACCOUNT = "account"
STATUS = "status"
DOMAIN = "domain"
DEPENDS_ON = "depends_on"
TARGET = "recovery_target_hours"
ACHIEVED = "recovery_achieved_hours"
TESTED = "recovery_tested_hours"
RECOVERY_POINT = "recovery_point_hours"
TOLERANCE = "tolerance_hours"
CRITICAL = "critical"

# What a claim means when its subject is a domain and no cell.
OF_A_DOMAIN = {
    TARGET: DOMAIN_TARGET,
    TOLERANCE: DOMAIN_TOLERANCE,
    RECOVERY_POINT: DOMAIN_POINT,
    CRITICAL: DOMAIN_CRITICAL,
    OWNER: DOMAIN_OWNER,
}
ABOUT_A_DOMAIN = [DOMAIN_NAME, *OF_A_DOMAIN.values()]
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
# A domain can be within its tolerance though these have no recovery time.
UNTIMED_KINDS = ["team", "process", "contract"]

# A link's role. Only an essential one carries a loss.
ESSENTIAL, SUPPORTING, INCIDENTAL = "essential", "supporting", "incidental"
# The worst first.
VERDICTS = BREACHED, AT_RISK, UNKNOWN, WITHIN = "breached", "at-risk", "unknown", "within"
