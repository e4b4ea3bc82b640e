from collections import defaultdict

import numpy as np
import pytest

from jurat_diagnostics.facts.similarity import Embedded, belongs


def at(cosine):
    return np.array([cosine, (1 - cosine**2) ** 0.5, 0])


def merges(one, other, cosine=0.99, **words):
    """Unless it is given, a word's vector is as near to one fact as to the other, and equal to every other word's."""
    vectors = defaultdict(lambda: np.array([0, 0, 1]), words)
    facts = Embedded(one, at(1)), Embedded(other, at(cosine))
    answers = {
        belongs(fact, [member], lambda asked: {word: vectors[word] for word in asked}, floor=0.7)
        for fact, member in (facts, facts[::-1])
    }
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
        ("Lint first and build afterwards.", "Build before you lint."),
        ("Cancel timers on exit.", "On exit, timers should keep running."),
        ("Quote the paths in scripts.", "Scripts have unquoted paths."),
        ("Bump the version with a release.", "With a release the version stays the same."),
        ("Rebase before a review.", "Rebasing before a review is a mistake."),
        ("Sign the tags.", "It is fine to sign the tags."),
        ("Review the plan before you apply it.", "Apply the plan without a review."),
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
        ("Use absolute imports.", "Imports are absolute, never relative."),
        ("Always run the linter.", "Never skip the linter."),
        ("Don't put logic in views; use services.", "Logic belongs in services, not in views."),
        ("Pin the base image, because tags do not last.", "The base image is pinned."),
        ("Never hand-edit the stubs.", "Do not edit the stubs by hand."),
        ("Use the Gradle tasks rather than calling javac.", "Go through Gradle tasks instead of raw commands."),
        ("Run the linter before pushing.", "Never push without running the linter."),
        ("Run the linter before pushing.", "Don't forget to execute the linter before you push."),
    ],
)
def test_paraphrases_merge_when_their_embeddings_are_close(one, other):
    assert merges(one, other)
    assert not merges(one, other, cosine=0.69)


def test_near_facts_stay_apart_when_each_turns_on_a_word_that_the_other_lacks():
    one, other = "Uploads are scanned.", "Compress the uploads."
    assert merges(one, other, cosine=0.75)
    assert not merges(one, other, cosine=0.75, scanned=np.array([0.8, -0.6, 0]), compress=np.array([0, 1, 0]))


@pytest.mark.parametrize("text", ["Do it.", "…", "not", "and", "提交前运行测试。", "x" * 1_000])
def test_a_fact_with_no_known_words_is_compared_without_an_error(text):
    assert not merges(text, "Never push on a Friday.")


def test_one_near_member_does_not_pull_a_fact_into_a_distant_cluster():
    fact, near, far = Embedded("Lint.", at(1)), ("Lint it.", at(0.95)), ("Do lint.", at(0.3))
    assert belongs(fact, [near], lambda words: {}, floor=0.7)
    assert not belongs(fact, [near, far, far], lambda words: {}, floor=0.7)


def test_one_opposed_member_keeps_a_fact_out_even_before_it_is_embedded():
    members = [("Lint it.", at(0.95)), ("Never lint.", None)]
    assert not belongs(Embedded("Lint.", at(1)), members, lambda words: {}, floor=0.7)
