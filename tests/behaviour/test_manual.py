import re
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def without_ids_and_times(text):
    return re.sub(r"ev_\w+| in [\d.]+m?s", "", text).strip()


def test_the_first_evaluation_prints_what_the_page_shows(local):
    page = "first-evaluation.md"
    suite, criteria = blocks(page, "yaml")
    local.write("app.py", blocks(page, "python")[0])
    local.write("jurat.yaml", suite)

    done = local.deployment.run("run")

    assert done.returncode == 1
    assert without_ids_and_times(done.stderr + done.stdout) == without_ids_and_times(blocks(page, "text")[0])
    local.write("jurat.yaml", suite + criteria)
    assert local.json("regrade", "last", code=1)["verdicts"] == 1


def test_the_examples_of_the_sdk_page_run(local):
    local.write("examples.py", "\n".join(blocks("sdk.md", "python")))

    done = subprocess.run([sys.executable, "examples.py"], capture_output=True, text=True)

    assert (done.returncode, done.stderr) == (0, "")
    assert "refund 3 passed Refunds are possible" in done.stdout
