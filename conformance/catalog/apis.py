"""Paddle's public APIs that draw random numbers: whose cases call each, or why none does."""

import re
from collections import defaultdict

from conformance.catalog import scenarios
from conformance.catalog.ops import OPS, op_names

FAMILIES = {
    "rnn": "dropout between the layers of an RNN",
    "attention": "dropout in attention and Transformer layers",
    "fused": "dropout in fused layers",
    "samplers": "samplers of a vocabulary, a graph or a batch",
    "wrappers": "*_like, out=, tensor arguments and noise layers",
    "init": "initial weights",
    "distribution": "paddle.distribution",
    "io": "DataLoader and its samplers",
    "fleet": "model parallelism and recompute",
    "training": "a training run, threads and graphs",
}
# An API draws if its code uses one of these names.
DRAWS = re.compile(
    r"(rand|randn|randint|randperm|gaussian|normal|uniform|bernoulli|binomial|multinomial|poisson"
    r"|dirichlet|exponential|standard_\w+|gumbel_softmax|rrelu|shuffle|shuffle_batch|permutation"
    r"|choice|r?sample|\w*_sampl(e|er|ing|e_neighbors)|\w*dropout(_nd|_add|[123]d)?|flash_?\w+"
    r"|fused_(attention|feedforward|multi_transformer|bias_dropout\w+))(_inplace)?_?"
    r"(?<!index_sample)(?<!grid_sample)(?<!grid_sampler)"
)
_FUSED = "paddle.incubate.nn"
# By reason. A star stands for any text.
LEFT_OUT_APIS = {
    "needs a build with cuDNN's attention": (
        f"{_FUSED}.functional.cudnn_flash_attention",
        f"{_FUSED}.functional.fused_dot_product_attention",
    ),
    "serves inference only": (
        f"{_FUSED}.FusedMultiTransformer",
        f"{_FUSED}.functional.fused_multi_transformer",
    ),
    "needs a build with flash attention 3": ("paddle.nn.functional.flash_attention_v3_varlen",),
    "needs sparse kernels that only a GPU build has": ("paddle.sparse.pca_lowrank",),
    "needs a parameter server": ("paddle.distributed.InMemoryDataset",),
    "only names a random op, or holds those of a tensor": (
        *("paddle.flops", "paddle.Tensor", "paddle.static.Variable"),
        *("paddle.distributed.Strategy", "paddle.distributed.DistModel"),
    ),
    "models, image transforms and data sets": (
        *(f"paddle.{name}.*" for name in ("vision", "text", "audio", "dataset", "reader")),
    ),
}


def covered() -> dict[str, tuple[str, ...]]:
    """Each API that a case calls, and the ops or scenarios of those cases."""
    found = defaultdict(list)
    for name, subject in (OPS | scenarios.BY_NAME).items():
        for api in subject.apis:
            found[api].append(name)
    return {api: tuple(names) for api, names in found.items()}


def subject_names() -> dict[str, tuple[str, ...]]:
    """Each spelling that --rng-op takes, in lower case, and the ops and scenarios that it selects."""
    subjects = OPS | scenarios.BY_NAME
    names = op_names() | {name: (name,) for name in scenarios.BY_NAME}
    for family in FAMILIES:
        members = [name for name, subject in subjects.items() if subject.family == family]
        names[family] = tuple(dict.fromkeys([*names.get(family, ()), *members]))
    for api, own in covered().items():
        home, _, word = api.lower().rpartition(".")
        if home == "paddle":  # its short name may stand for its kernel too
            own = names[word] = tuple(dict.fromkeys([*names.get(word, ()), *own]))
        names[api.lower()] = own
        names.setdefault(word, own)
    return names
