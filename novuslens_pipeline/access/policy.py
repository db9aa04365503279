"""Who may do what. Every command and route is let through by `require`, and by nothing else."""

from dataclasses import dataclass
from enum import Enum, auto

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.base.home import Home, Org

ROLES = ("viewer", "operator", "steward")
EVERY_ORG = "*"


class Need(Enum):
    """What it takes to be let through."""

    NOTHING = auto()
    SIGN_IN = auto()
    # A role in the organisation named or, where none is named, in any.
    VIEWER = auto()
    OPERATOR = auto()
    STEWARD = auto()
    STEWARD_OF_ALL = auto()


class NotSignedIn(Refusal):
    """There is no session."""

    def __init__(self, mend: str = "Sign in with `lens login NAME`") -> None:
        super().__init__("Nobody is signed in, or the session has ended", mend)


class Forbidden(Refusal):
    """The account lacks the role."""


@dataclass(frozen=True)
class Identity:
    """Who is acting, and their roles."""

    name: str
    # A role for each organisation, or for EVERY_ORG.
    roles: dict[str, str]

    def has(self, role: str, org: str) -> bool:
        """Whether they hold this role, or a higher one, in the organisation."""
        held = (self.roles.get(org), self.roles.get(EVERY_ORG))
        return any(own and ROLES.index(own) >= ROLES.index(role) for own in held)

    def visible(self, home: Home) -> list[Org]:
        """The organisations that they may see."""
        return [org for org in home.orgs() if self.has("viewer", org.name)]


def developer(name: str) -> Identity:
    """The development profile has no sign-in: whoever is there may do anything."""
    return Identity(name, {EVERY_ORG: "steward"})


def require(identity: Identity | None, need: Need, org: Org | None = None) -> None:
    """Refuse unless the identity meets the need."""
    if need is Need.NOTHING:
        return
    if identity is None:
        raise NotSignedIn
    if need is Need.STEWARD_OF_ALL:
        if not identity.has("steward", EVERY_ORG):
            raise Forbidden("Only a steward of all organisations may do that", "Ask one")
        return
    if org and not identity.has("viewer", org.name):
        raise org.missing()
    role = need.name.lower()
    places = [org.name] if org else list(identity.roles)
    if need is not Need.SIGN_IN and not any(identity.has(role, place) for place in places):
        raise Forbidden(f"That needs the role {role}", "Ask a steward for it")
