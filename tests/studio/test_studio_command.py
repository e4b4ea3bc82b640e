import signal
import socket

from playwright.sync_api import expect

from tests.support.servers import wait_until
from tests.support.studio import read_json_value

APP = """
from pathlib import Path

def answer(input):
    print("the app speaks")
    return Path("answer.txt").read_text()
"""
SUITE = "id: hello\napp: app.py:answer\ncases: [{id: greeting, input: Hi, expect: {checks: [{contains: Hello}]}}]\n"


def test_the_studio_opens_signed_in_and_resumes_and_starts_local_runs(embedded, browse):
    folder = embedded.folder
    (folder / "app.py").write_text(APP)
    (folder / "suite.yaml").write_text(SUITE)
    assert embedded.run("run", "suite.yaml").returncode == 2
    (folder / "answer.txt").write_text("Hello")

    browser = folder / "browser"
    browser.write_text('#!/bin/sh\necho "$1" > opening && mv opening opened\n')
    browser.chmod(0o700)
    process = embedded.start("studio", "suite.yaml", "--port", "0", "--json", env={"BROWSER": str(browser)}, text=False)
    served = read_json_value(process.stdout)
    wait_until((folder / "opened").exists, "the browser to be opened")
    opened = (folder / "opened").read_text().strip()
    assert served["sign_in"].partition("#key=")[2] not in opened

    page = browse(url=served["url"])
    page.goto(opened)
    page.get_by_role("link", name="hello").click()
    page.wait_for_url("/evaluations/*")
    page.faults.remove(f"requested {opened}")
    page.get_by_role("button", name="Resume").click()
    page.get_by_role("button", name="Resume evaluation").click()
    expect(page.locator(".heading .pill")).to_have_text("Passed")

    page.get_by_role("link", name="Suites").click()
    page.wait_for_url("/suites")
    page.get_by_role("link", name="Run all").click()
    page.get_by_role("button", name="Start run").click()
    expect(page.locator(".heading .pill")).to_have_text("Passed")

    process.send_signal(signal.SIGINT)
    assert process.wait() == 0
    assert process.stdout.read() == b""
    assert not list((folder / ".jurat").glob("studio-*"))


def test_a_port_that_is_taken_is_refused_in_a_line(embedded):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = embedded.run("studio", "--no-open", "--port", port)
    assert (result.returncode, result.stderr) == (2, f"error: cannot listen on port {port}: Address already in use\n")
