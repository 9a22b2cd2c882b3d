"""Subjects of cases that have no op. `--rng-op` and a waiver's `op` take these names too."""

SCENARIOS = {
    "coverage": "whether the catalog knows every random kernel",
    "generator": "paddle.Generator objects",
    "helpers": "the kernels that cases use on the way, such as concat",
}
# The scenario of each "requirement/check". Each case's declaration adds its own.
SCENARIO_OF: dict[str, str] = {}
