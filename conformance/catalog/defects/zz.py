from conformance.catalog.defects.record import Defect, Pin, Sign
from conformance.catalog.defects.words import ALL
from conformance.catalog.requirements import REQUIREMENTS

DEFECTS = [
    Defect(
        id="G99",
        title="x",
        layer=("cuda",),
        releases=ALL,
        signs=(
            Sign(
                tuple(REQUIREMENTS),
                (
                    "ks",
                    "cell",
                    "tail",
                    "end",
                    "outlier",
                    "mean",
                    "variance",
                    "skew",
                    "kurtosis",
                    "ties",
                    "low-bits",
                    "stuck",
                    "echo",
                    "non-finite",
                    "impossible",
                    "region",
                    "broken",
                    "correlated",
                    "overlap",
                    "unlike",
                    "identical",
                    "lag",
                    "series",
                    "lattice",
                    "biased",
                    "wrong",
                    "differs",
                    "coarse",
                    "cycles",
                    "blocks",
                    "closed",
                ),
                predicts=lambda seen: seen.is_cuda_stream(),
            ),
        ),
        pin=Pin("SEED-REPEAT/same-seed/poisson/float32/small", seed=None),
        snippet="",
        basis="",
        strict_on=(),
    )
]
