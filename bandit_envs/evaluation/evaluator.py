"""`evaluate` and `reference`."""

import math
from typing import Any

from bandit_envs.core import checks
from bandit_envs.core.problem import Reference
from bandit_envs.core.progress import progress_bar
from bandit_envs.evaluation.agents import Policy
from bandit_envs.evaluation.result import Block, Result, gather
from bandit_envs.evaluation.run import prepare
from bandit_envs.interfaces.unwrap import unwrap

_FIXED_BLOCK = 250
_LARGEST_BLOCK = 1000  # rows a power of two apart would compete for the same cache lines
_MOST_OBSERVED = 2**20


def reference(env: Any) -> Reference:
    """The optimum of `env`'s problem or a bound on it, in the units of `Result.returns`."""
    return unwrap(env).problem.reference()


def evaluate(
    agent: Policy,
    env: Any,
    episodes: int = 1000,
    seed: int = 0,
    n_jobs: int = 1,
    deterministic: bool | None = None,
    *,
    batch_size: int | None = None,
    purpose: str = "test",
    progress: bool | str = True,
) -> Result:
    """Play episodes 0 to `episodes - 1` of `seed`, which are the same for every agent.

    `env` is an id or an env, and is left untouched. `n_jobs` counts processes (-1: one for each
    core). `batch_size` is the number of episodes played together. `purpose="validate"` gives
    episodes for tuning, independent of the test episodes. `progress` may be a bar's title.
    """
    run = prepare(agent, env, seed, deterministic, purpose)
    public = run.problem.description
    episodes = checks.whole("episodes", episodes, 1, checks.MAX_EPISODES)
    n_jobs = worker_count(n_jobs)
    if batch_size is None:
        # Blocks follow the workers only for an agent that plays the same way in any batch.
        free = getattr(agent, "batch_invariant", False)
        batch_size = min(_LARGEST_BLOCK, math.ceil(episodes / n_jobs)) if free else _FIXED_BLOCK
        batch_size = max(1, min(batch_size, _MOST_OBSERVED // public.features.size))
    size = checks.whole("batch_size", batch_size, 1)
    spans = [range(first, min(first + size, episodes)) for first in range(0, episodes, size)]

    title = progress if isinstance(progress, str) else "evaluating"
    with progress_bar(title, episodes, bool(progress)) as bar:
        if n_jobs == 1 or len(spans) == 1:
            return gather((run.play(span, bar.update) for span in spans), public.horizon)
        from joblib import Parallel, delayed

        workers = Parallel(min(n_jobs, len(spans)), return_as="generator", max_nbytes=None)
        portable = run.for_workers()

        def counted(block: Block) -> Block:
            bar.update(len(block.lengths))
            return block

        blocks = workers(delayed(portable.play)(span) for span in spans)
        return gather(map(counted, blocks), public.horizon)


def worker_count(n_jobs: Any) -> int:
    if n_jobs != -1:
        return checks.whole("n_jobs (or -1, for all cores)", n_jobs, 1)
    from joblib import cpu_count

    return int(cpu_count())
