"""What happens with no new file."""

from novuslens_pipeline.projection.status import needs_pass, status
from novuslens_pipeline_tests.builders import cell, chart, feed, found, handoff, incident
from novuslens_pipeline_tests.support import ago, links


def states(shown):
    return {each["source"]: each["state"] for each in shown["feeds"]}


def test_a_stopped_feed_ages_out_and_old_data_hides_nothing(bench):
    bench.send("org-chart", chart(("a", {"depends_on": ["b"]}), "b", "c"))
    sent = handoff("a", "b", 0), handoff("b", "c", 0)
    bench.send("telemetry", feed(*sent))
    bench.send("telemetry", feed(incident("a", 1), source="pager"))
    bench.clock(90)
    shown = bench.show()
    assert states(shown) == {"ops": "quiet", "org-chart": "current", "pager": "current"}
    assert links(shown)["a", "b"]["weight"] == 2 and not needs_pass(bench.org)

    bench.clock(91)
    assert needs_pass(bench.org)
    bench.send("telemetry", feed(*sent, scope="again"))
    bench.send("org-chart", chart(("a", {"depends_on": ["b"]}), "b", "c"))
    shown = bench.show()
    assert states(shown) == {"ops": "aged-out", "org-chart": "stale", "pager": "current"}
    assert {ends: link["weight"] for ends, link in links(shown).items()} == {("a", "b"): 1}
    assert cell(shown, "a")["stale"]
    stopped = {each["sources"][0]: each["summary"] for each in found(shown, "stopped-feed")}
    assert stopped.keys() == {"ops", "org-chart"} and "since 2026-12-31" in stopped["ops"]
    assert len(status(bench.org)["stopped_feeds"]) == 2

    bench.send("telemetry", feed(handoff("a", "b", -91)))
    bench.send("org-chart", chart("a", as_of=ago(-91)))
    assert not found(bench.show(), "stopped-feed")
