from playwright.sync_api import expect

from jurat_common.v1.analysis_pb2 import CompareEvaluationsRequest
from jurat_gateway.studio.formats import points
from tests.support.studio_seed import VAGUE


def test_compare_gives_the_paired_difference_and_lists_regressions_first(seeded, browse):
    base, new = seeded.history[3].id, seeded.failed.id
    comparison = seeded.call(CompareEvaluationsRequest(base_id=base, new_id=new)).comparison
    page = browse(seeded)
    page.goto("/compare")
    expect(page.get_by_label("Base")).to_have_value(seeded.passed.id)
    page.get_by_label("Base").select_option(base)
    difference = page.locator("#difference")
    expect(difference).to_contain_text(f"{points(comparison.difference)} points over 15 paired cases")
    expect(difference).to_contain_text(f"95% interval: {points(comparison.low)} to {points(comparison.high)}")
    expect(page.locator("tbody .chip")).to_have_text(["Regressed"] * comparison.counts.regressed + ["Fixed"] * 2)
    expect(page.locator("tbody tr").first).to_contain_text("0 of 3 passed")


def test_a_changed_case_shows_both_conversations_with_their_verification(seeded, browse):
    page = browse(seeded)
    page.goto(f"/compare?base={seeded.passed.id}&new={seeded.failed.id}")
    page.get_by_role("link", name="return").click()
    base, new = (page.get_by_role("region", name=side, exact=True) for side in ("Base", "New"))
    expect(base).to_contain_text("You are booked on SK4471")
    expect(new).to_contain_text("You are booked on DY933")
    for side in (base, new):
        expect(side).to_contain_text("Exactly one seat is held.")
        expect(side).to_contain_text('"seats": 1')
    assert base.bounding_box()["y"] == new.bounding_box()["y"]


def test_cases_that_erred_are_listed_apart_from_regressions(seeded):
    page = seeded.fetch(f"/compare?base={seeded.passed.id}&new={seeded.erred.id}").text
    assert "Erred 3" in page
    assert "Regressed 1" in page


def test_calibration_lists_each_disagreement_with_the_judges_reason(seeded, browse):
    page = browse(seeded)
    page.goto("/calibration")
    page.get_by_label("Evaluation", exact=True).select_option(seeded.history[3].id)
    expect(page.get_by_role("table", name="Confusion table").locator("b")).to_have_text(["10", "2", "0", "0"])
    expect(page.locator(".stats")).to_contain_text("83%")
    first = page.locator(".disagreement").first
    expect(first).to_contain_text(VAGUE)
    expect(first).to_contain_text("sends the user elsewhere")
    first.get_by_role("link", name="Try another wording").click()
    expect(page.get_by_label("Criterion")).to_have_value("Answers the question that was asked.")
