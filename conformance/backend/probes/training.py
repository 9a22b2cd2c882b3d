"""A small model with dropout, trained on shuffled batches."""

import io
import random
from typing import Any

import numpy as np

from conformance.backend.lazy import Dataset, paddle
from conformance.backend.probes.data import seed_all
from conformance.stats.formats import Array


class Waves(Dataset):  # type: ignore[misc]
    def __len__(self) -> int:
        return 48

    def __getitem__(self, index: int) -> Any:
        return np.sin(index * np.arange(1, 9), dtype="float32")


def make_model(seed: int) -> list[Any]:
    seed_all(seed)
    with paddle.utils.unique_name.guard():  # an optimizer's state goes by parameters' names
        layers = paddle.nn.Linear(8, 32), paddle.nn.Dropout(0.5), paddle.nn.Linear(32, 8)
        model = paddle.nn.Sequential(*layers)
    return [model, paddle.optimizer.SGD(0.1, model.parameters())]


def train(model: Any, optimizer: Any, epochs: int) -> Array:
    losses = []
    for _ in range(epochs):
        for batch in paddle.io.DataLoader(Waves(), batch_size=16, shuffle=True):
            x = batch[0] if isinstance(batch, list) else batch
            loss = paddle.nn.functional.mse_loss(model(x), x)
            loss.backward()
            optimizer.step()
            optimizer.clear_grad(set_to_zero=False)
            losses.append(float(loss))
    return np.array(losses)


def losses_after(seed: int) -> Array:
    model, optimizer = make_model(seed)
    return train(model, optimizer, 2)


def stopped_and_continued(seed: int) -> list[Any]:
    """A checkpoint after two epochs, and the losses of two more."""
    model, optimizer = make_model(seed)
    train(model, optimizer, 2)
    file, generators = io.BytesIO(), [np.random.get_state(), random.getstate()]
    state = {"model": model.state_dict(), "paddle": paddle.get_rng_state()}
    paddle.save(state, file)
    return [[file.getvalue(), generators], train(model, optimizer, 2)]


def resumed_training(checkpoint: list[Any], seed: int = 0) -> Array:
    """With a seed, Paddle's generator starts again from that."""
    saved, (of_numpy, of_python) = checkpoint
    model, optimizer = make_model(0)
    state = paddle.load(io.BytesIO(saved))
    model.set_state_dict(state["model"])
    paddle.set_rng_state(state["paddle"])
    if seed:
        paddle.seed(seed)
    np.random.set_state(of_numpy)
    random.setstate(of_python)
    return train(model, optimizer, 2)
