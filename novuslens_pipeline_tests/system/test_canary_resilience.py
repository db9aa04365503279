"""Marked people, followed from a firm's exports to its verdicts, its alerts and its report."""

import json
import re

from novuslens_pipeline.api import NovusLens
from novuslens_pipeline_tests.support import canary
from novuslens_pipeline_tests.support.bench import ago
from novuslens_pipeline_tests.support.browser import serving
from novuslens_pipeline_tests.support.builders import chart
from novuslens_pipeline_tests.support.customer import run
from novuslens_pipeline_tests.support.foreign_exports import EXAMPLES, PACKED_EXAMPLES
from novuslens_pipeline_tests.support.receivers import SECRET, set_alerts, until, webhook

SIZES = {"ops": 1, "desk": 1373}
ASK = f"Ask {canary.marked_person(0, 'ops')['email']}"


def send_firm(bench):
    """One person runs the hub behind a critical domain, and every free text names them."""
    for name in ("servicenow", "bia", "dora", "archimate"):
        bench.send(name, (EXAMPLES | PACKED_EXAMPLES)[name])
    teams = [team for team, size in SIZES.items() for _ in range(size)]
    people = [canary.marked_person(number, team) for number, team in enumerate(teams)]
    resources = [
        {"id": "till", "kind": "service", "owner": "ops", "depends_on": ["cloud"]},
        {"id": "cloud", "name": f"Cloud. {ASK}", "kind": "supplier", "recovery_target_hours": 17},
    ]
    sell = {"domain_id": "sell", "name": f"Sell. {ASK}", "cells": ["till"], "tolerance_hours": 4}
    mapping = [{"team": team, "cell": team} for team in SIZES]
    bench.send("org-chart", chart(*SIZES))
    bench.send("estate", {"source": "shop", "resources": resources})
    bench.send("taxonomy", {"source": "domains", "domains": [sell | {"critical": True}]})
    bench.send("people", {"export_id": "a", "complete": True, "teams": mapping, "people": people})
    bench.show()


def test_no_person_count_or_receiver_is_served_told_or_kept(bench, home, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    bench.set(flag_domains="true")
    send_firm(bench)
    org = NovusLens().org("acme")
    finding = org.findings()[0].id
    leavers = {
        "teams": [{"team": "ops", "cell": "ops"}],
        "people": [canary.marked_person(0, "ops")],
    }
    with webhook() as hook:
        set_alerts(home.path, "acme", hook.address)
        org.keep_scenario("dark", f"Dark. {ASK}", [("cloud", 48, 0)], assumptions=ASK)
        org.assign(finding, "ops", note=ASK)
        org.project()
        told = [each["message"] for each in until(lambda: hook.got)]
    assert "Dark. Ask [email]" in told[0]
    commands = (
        ["domains"],
        ["suppliers"],
        ["scenarios"],
        ["names"],
        ["preview", f"people={bench.write(leavers)}"],
        ["close", "cloud", "--reason", ASK, "--preview"],
        ["report", "--keep", "--out", bench.folder / "report.html"],
    )
    printed = [run(*command, "--org", "acme").output for command in commands]
    bench.show()
    with serving(home) as address:
        served = canary.served(address, "acme", past=ago(), only=["desk", "ops", "till", "cloud"])

    # The scan is of pages that have something to give away.
    [kept] = json.loads(served["/api/orgs/acme/reports?"])["reports"]
    pages = ("domains/sell", "domains?", "suppliers?", f"reports/{kept['number']}", "report.xlsx?")
    for path in pages:
        assert "Sell. Ask [email]" in served[f"/orgs/acme/{path}"], path
    assert "Dark. Ask [email]" in served["/orgs/acme/scenarios?id=dark"]
    assert "It rests on a small team" in served["/orgs/acme/domains/sell"]

    assert [path for path, text in served.items() if canary.holds_mark(text)] == []
    assert [text for text in told + printed if canary.holds_mark(text)] == []
    assert not any(SECRET in text for text in [*served.values(), *told, *printed])
    # A drawing's coordinates hold any number by chance.
    undrawn = [re.sub(r"(?s)<svg.*?</svg>", _words, text) for text in served.values()]
    assert canary.mentions(undrawn + told, [SIZES["desk"], sum(SIZES.values())]) == []
    assert canary.files_with_mark(home.path) == set()


def _words(drawing):
    return re.sub("<.*?>", " ", drawing[0])
