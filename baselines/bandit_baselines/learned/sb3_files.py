"""Models that users saved with Stable-Baselines3, and their `VecNormalize` statistics."""

import pickle
import re
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import sb3_contrib
import stable_baselines3
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.common.vec_env import VecNormalize

from bandit_baselines.files import PathLike
from bandit_envs.evaluation.sb3_models import was_normalised

# A file names its policy, not its algorithm. Algorithms that share a policy (PPO, A2C and TRPO;
# TD3 and DDPG) act alike, and a policy that extends another comes before it here.
_ALGORITHMS: tuple[Any, ...] = (
    sb3_contrib.RecurrentPPO,
    sb3_contrib.MaskablePPO,
    sb3_contrib.QRDQN,
    sb3_contrib.TQC,
    sb3_contrib.CrossQ,
    sb3_contrib.ARS,
    stable_baselines3.PPO,
    stable_baselines3.DQN,
    stable_baselines3.SAC,
    stable_baselines3.TD3,
)
_STATISTICS_MARK = re.compile(r"[-_.]?(vec[-_]?)?norm(ali[sz](e|ation))?", re.IGNORECASE)


def read_model(file: Path, statistics: PathLike | None) -> Any:
    try:
        policy = (load_from_zip_file(file, device="cpu")[0] or {})["policy_class"]
        for algorithm in _ALGORITHMS:
            if issubclass(policy, tuple(algorithm.policy_aliases.values())):
                break
        else:
            raise ValueError(f"no SB3 algorithm has its policy, {policy.__name__}")
        # Playing needs no replay buffer, which would be allocated at its full size.
        model = algorithm.load(file, device="cpu", custom_objects={"buffer_size": 1})
    except Exception as error:  # unpickling can raise anything
        raise ValueError(f"{file} is damaged, or is not an SB3 model: {error!r}") from error
    if statistics is None and (normalised := was_normalised(model)) is not False:
        statistics = _statistics_beside(file, required=bool(normalised))
    if statistics is not None:
        model._vec_normalize_env = _read_statistics(Path(statistics).expanduser())
    return model


def _statistics_beside(model: Path, required: bool) -> Path | None:
    """The file named after the model, as `CheckpointCallback` does it, or else the only one."""
    nearby = [*model.parent.glob("*.pkl"), *(model.parent / model.stem).glob("*.pkl")]
    owners = {file: _STATISTICS_MARK.sub("", file.stem).strip("-_.") for file in nearby}
    named = [file for file in nearby if owners[file] == model.stem]
    if not (named or required):
        return None
    others = {other.stem for other in model.parent.glob("*.zip")}
    unclaimed = [
        file for file in nearby if _STATISTICS_MARK.search(file.stem) and owners[file] not in others
    ]
    found = named or unclaimed
    if len(found) != 1:
        cause = f"{len(found)} files beside it could hold" if found else "no file beside it holds"
        raise ValueError(
            f"{model} was trained with VecNormalize, and {cause} the statistics: "
            f"save them as {model.stem}_vecnormalize.pkl in the same folder"
        )
    return found[0]


def _read_statistics(file: Path) -> VecNormalize:
    try:
        statistics = pickle.loads(file.read_bytes())
    except Exception as error:  # unpickling can raise anything
        raise ValueError(f"cannot read VecNormalize statistics from {file}: {error!r}") from error
    if not isinstance(statistics, VecNormalize):
        raise ValueError(f"{file} does not hold VecNormalize statistics")
    # It cannot be copied until it wraps something, and this is all that it asks of that.
    stand_in: Any = SimpleNamespace(
        num_envs=1, render_mode=None, observation_space=statistics.observation_space
    )
    statistics.set_venv(stand_in)
    return statistics
