import signal
import socket
from contextlib import closing

from playwright.sync_api import expect

from jurat.client.connection import Connection
from jurat_common.v1.suites_pb2 import ListAppsRequest
from tests.support.servers import wait_until
from tests.support.studio import read_json_value
from tests.support.studio_seed import evaluate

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


def test_edits_to_suites_cases_and_code_are_run_without_a_restart(embedded):
    files = {
        "app.py": "import words\n\ndef answer(input):\n    return words.GREETING\n",
        "words.py": "GREETING = 'Bye'\n",
        "cases.csv": "input\nHi\n",
        "suite.yaml": "id: hello\napp: app.py:answer\ncases: cases.csv\nchecks: [{contains: Hello}]\n",
    }
    for name, text in files.items():
        (embedded.folder / name).write_text(text)
    process = embedded.start("studio", "suite.yaml", "--no-open", "--port", "0", "--json", text=False)
    served = read_json_value(process.stdout)

    def edit(name, text):
        (embedded.folder / "draft").write_text(text)
        (embedded.folder / "draft").replace(embedded.folder / name)
        return process.stderr.readline().decode()

    def passed_and_failed():
        counts = evaluate(connection, "hello").counts
        return counts.passed, counts.failed

    with closing(Connection(served["url"], served["sign_in"].partition("#key=")[2])) as connection:
        assert passed_and_failed() == (0, 1)
        assert "words.py:1" in edit("words.py", "GREETING = \n")
        assert not connection.call(ListAppsRequest()).apps[0].workers_online
        assert edit("words.py", "GREETING = 'Hello'\n") == "Reloaded: hello\n"
        assert passed_and_failed() == (1, 0)
        edit("cases.csv", "input\nHi\nHey\n")
        assert passed_and_failed() == (2, 0)
        edit("suite.yaml", files["suite.yaml"].replace("Hello", "Howdy"))
        assert passed_and_failed() == (0, 2)


def test_a_port_that_is_taken_is_refused_in_a_line(embedded):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = embedded.run("studio", "--no-open", "--port", port)
    assert (result.returncode, result.stderr) == (2, f"error: cannot listen on port {port}: Address already in use\n")
