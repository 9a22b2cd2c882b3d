import pytest

from conformance.catalog.apis import subject_names
from conformance.catalog.defects import DEFECTS
from conformance.catalog.requirements import REQUIREMENTS
from conformance.cli import explain, main
from conformance.report.model import OUTCOMES


@pytest.fixture
def explained(capsys):
    def run(word, status=0):
        assert main(["explain", word]) == status
        return "".join(capsys.readouterr())

    return run


def test_every_word_has_a_meaning():
    for word in (*DEFECTS, *REQUIREMENTS, *OUTCOMES, *subject_names()):
        assert len("".join(explain._explained(word))) > 30, word


def test_a_defect_is_ready_to_file(explained):
    text, defect = explained(" c23"), DEFECTS["C23"]
    for part in ("2.6.2, 3.0.0", defect.snippet, "**Expected:**", "**Found:**", defect.upstream):
        assert part in text


def test_a_requirement_an_outcome_and_an_op(explained):
    assert REQUIREMENTS["DIST-LAW"].basis in explained("dist-law")
    assert "SHOULD" in explained("Advisory")
    assert "C3 " in explained("paddle.randn")


def test_an_unknown_word_gets_the_nearest(explained):
    assert "did you mean 'DIST-LAW'" in explained("DIST-LOW", 2)
    assert "did you mean" not in explained("banana", 2)


def test_a_verdict_and_a_level(explained):
    assert "waived" in explained("PARTLY CERTIFIED")
    assert "dropout float16, with its gradient" in explained("training")
