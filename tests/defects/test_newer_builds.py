"""On a build that is newer than any known, a changed stream comes with advice."""

import pytest

GOLDEN = "GOLD-BITS/bits-global-seed/{}"
TRUNCATED = GOLDEN.format("truncated_gaussian_random/float32/two-sigma")


@pytest.mark.parametrize(
    ("name", "layer", "pull"),
    [
        (TRUNCATED, "cuda", "79703"),
        (GOLDEN.format("uniform/float16/shifted"), "cuda", "79130"),
        (GOLDEN.format("uniform/float32/shifted"), "cuda", None),
        (GOLDEN.format("randperm/int64/whole"), "cpu", "78614"),
    ],
)
def test_a_mismatch_names_the_known_change_and_the_way_on(judge, name, layer, pull):
    verdict = judge(name, layer=layer, release="0.0.0", then="y[::-1].copy()")
    assert verdict.outcome == "failed"
    assert "differs from 3.3.1's" in verdict.detail
    assert "golden record --rng-profile" in verdict.detail
    assert (f"pull {pull}" in verdict.detail) if pull else ("pull" not in verdict.detail)


def test_a_known_release_gets_no_such_advice_and_an_unchanged_stream_passes(judge):
    assert "newer than" not in judge(TRUNCATED, layer="cuda").detail
    verdict = judge(TRUNCATED, layer="cuda", release="0.0.0", modelled=True)
    assert (verdict.outcome, verdict.detail) == ("passed", "")


def test_a_compiler_that_changes_the_distribution_fails(judge):
    name, call = "GRAPH-EAGER/like-eager-cinn/uniform/float32/shifted", "paddle.rand(shape)"
    assert judge(name, call=call).outcome == "passed"
    assert (
        judge(name, call=f"{call} * (1 if paddle.in_dynamic_mode() else 0.9)").outcome == "failed"
    )
