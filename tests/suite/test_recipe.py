"""The recipe of docs/repeating.md makes a run repeat, also where dropout falls back to the CPU."""

import re
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs/repeating.md"
TRAINING = """
import sys
from pathlib import Path

class Noisy(paddle.io.Dataset):
    def __len__(self):
        return 16

    def __getitem__(self, index):
        return np.float32([index, np.random.random(), random.random(), 1])

def start(seed):
    seed_everything(seed)
    return paddle.nn.Sequential(paddle.nn.Linear(4, 16), paddle.nn.Dropout(), paddle.nn.Linear(16, 4))

def epoch(model):
    optimizer, losses = paddle.optimizer.SGD(0.01, model.parameters()), []
    options = dict(batch_size=4, shuffle=True, num_workers=2, use_shared_memory=False)
    for x in paddle.io.DataLoader(Noisy(), **options):
        loss = paddle.nn.functional.mse_loss(model(x), x + paddle.randn(x.shape))
        loss.backward()
        optimizer.step()
        optimizer.clear_grad(set_to_zero=False)
        losses.append(float(loss))
    return losses

if sys.argv[1] == "whole":
    assert epoch(start(2)) != epoch(start(1)) == epoch(model := start(1))
    paddle.save(model.state_dict(), "weights")
    Path("state").write_bytes(random_state())
else:
    (model := start(0)).set_state_dict(paddle.load("weights"))
    restore(Path("state").read_bytes())
print(epoch(model))
"""


def test_a_run_repeats_and_resumes(python, host_plugin, tmp_path):
    (recipe,) = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)
    (tmp_path / "train.py").write_text(recipe + TRAINING)
    for env in ({}, host_plugin | {"CUSTOM_DEVICE_BLACK_LIST": "dropout,dropout_grad"}):
        whole, resumed = (
            python("train.py", w, env=env, cwd=tmp_path) for w in ("whole", "resumed")
        )
        assert whole.status == resumed.status == 0, whole.output + resumed.output
        assert whole.output.splitlines()[-1] == resumed.output.splitlines()[-1]
