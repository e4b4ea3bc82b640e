import pytest

from jurat_diagnostics.facts.similarity import belongs


def merges(one, other, similarity=0.99):
    answers = {belongs(a, [(b, similarity)], 0.7) for a, b in ((one, other), (other, one))}
    assert len(answers) == 1
    return answers.pop()


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Always mock the database.", "Never mock the database."),
        ("Mock the database in tests.", "Don’t mock the database in tests."),
        ("Stub the database.", "Avoid mocking the database."),
        ("Mocks should be used.", "Mocks must not be used."),
        ("Squash merges are fine.", "Squash merges are forbidden."),
        ("Use yarn instead of npm.", "Use npm instead of yarn."),
        ("Prefer threads over processes.", "Prefer processes over threads."),
        ("Run lint before the build.", "Run lint after the build."),
        ("Run lint before the build.", "Run the build before lint."),
        ("Indent with tabs.", "Indent with spaces."),
        ("Never delete the audit log.", "Never print entries of the audit log."),
        ("In the billing module, never delete invoices.", "In the billing module, never print a whole invoice row."),
        ("Replace yarn with npm.", "Replace npm with yarn."),
        ("Turn off the cache in tests.", "Enable the cache when the tests run."),
        ("Lines have at most 80 characters.", "Keep lines within 120 characters."),
        ("Settings live in app.toml.", "The settings are kept in setup.cfg."),
    ],
)
def test_different_advice_stays_apart_however_close_its_embeddings(one, other):
    assert not merges(one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Never mock the database.", "The database must not be mocked."),
        ("Use yarn instead of npm.", "Don't use npm; use yarn."),
        ("Never hand-edit the stubs.", "Do not edit the stubs by hand."),
        ("Use the Gradle tasks rather than calling javac.", "Go through Gradle tasks instead of raw commands."),
        ("Run the linter before pushing.", "Never push without running the linter."),
        ("Run the linter before pushing.", "Don't forget to execute the linter before you push."),
    ],
)
def test_paraphrases_merge_when_their_embeddings_are_close(one, other):
    assert merges(one, other)
    assert not merges(one, other, similarity=0.69)


def test_one_near_member_does_not_pull_a_fact_into_a_distant_cluster():
    assert not belongs("Lint.", [("Lint it.", 0.75), ("Lint all.", 0.4), ("Do lint.", 0.4)], 0.7)
