from playwright.sync_api import expect

PAGE = "/nowhere"


def cookie_of(studio, key):
    reply = studio.fetch("/signin", {"key": key}, {"origin": studio.url})
    return reply.headers["set-cookie"]


def test_a_wrong_key_is_refused_at_the_field(browse):
    page = browse()
    page.goto("/")
    page.get_by_label("API key").fill("wrong")
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("alert")).to_have_text("This key is unknown or revoked")


def test_an_unknown_page_keeps_the_navigation(studio):
    reply = studio.admin.fetch(PAGE)
    assert reply.status == 404
    assert 'href="/errors"' in reply.text


def test_seed(seeded):
    assert [e.status for e in seeded.history[-4:]] == ["passed", "timed_out", "error", "failed"]
