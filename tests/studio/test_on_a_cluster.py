"""The browser tests run on SQLite in one process. Here the same pages are read over gRPC from PostgreSQL."""

import re
import urllib.request

from tests.support.studio_seed import Assistant, travel_app


def test_pages_are_served_by_a_cluster(clustered):
    def fetch(path):
        key = {"authorization": f"Bearer {clustered.env['JURAT_API_KEY']}"}
        with urllib.request.urlopen(urllib.request.Request(clustered.env["JURAT_URL"] + path, headers=key)) as reply:
            return reply.read().decode()

    def cases(query):
        return re.findall(r'row-link clamp"[^>]*>([^<]+)', fetch(f"{home}?{query}"))

    assistant = Assistant()
    assistant.behave(broken=["refund-time", "delay-claim"])
    evaluation = clustered.client().run(travel_app(assistant), repetitions=2)
    home = f"/evaluations/{evaluation.id}"
    assert evaluation.id in fetch("/")
    assert cases("status=error") == ["refund-time", "delay-claim"]
    assert cases("q=BRING+skis") == ["baggage-skis"]
    assert cases("q=_") == []
    first = evaluation.errors[0]
    assert cases(f"affected={first.id}") == [first.case]
    assert "1 of 4 in this evaluation" in fetch(f"{home}?error={first.id}")
    assert "1 of 4 with this cause" in fetch(f"/errors?error={first.id}")
    assert "HTTP Error 503" in fetch(f"{home}/attempts/2")
