"""What a scenario means by a loss that it does not give by id or alias."""

from collections.abc import Mapping

from novuslens_pipeline.base.text import fold


def by_name(names: Mapping[str, str]) -> dict[str, list[str]]:
    """For each folded name, the ids that have it."""
    found: dict[str, list[str]] = {}
    for own, name in names.items():
        found.setdefault(fold(name), []).append(own)
    return found


def domain_called(said: str, domains: Mapping[str, str]) -> str | None:
    """The name of the domain that has this id or folded name."""
    return next((name for own, name in domains.items() if said in (own, fold(name))), None)
