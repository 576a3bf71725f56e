"""One agent on one problem, a block of episodes at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from bandit_envs.core import checks
from bandit_envs.core.problem import Problem
from bandit_envs.core.streams import Purpose, episode_keys, root_key
from bandit_envs.evaluation.agents import seeded_globals, takes_masks, wrappers_for
from bandit_envs.evaluation.playthrough import Playthrough
from bandit_envs.evaluation.result import Block
from bandit_envs.evaluation.sb3_models import is_sb3_model, without_training_data
from bandit_envs.evaluation.wrapped_playthrough import WrappedPlaythrough
from bandit_envs.evaluation.wrappers import FrozenWrappers
from bandit_envs.interfaces.unwrap import unwrap

_STEPS_PER_REPORT = 64


@dataclass(frozen=True)
class Run:
    """All that a worker needs to play any block of episodes."""

    agent: Any
    problem: Problem[Any]
    wrappers: FrozenWrappers
    seed: int
    purpose: Purpose
    deterministic: bool
    wants_masks: bool
    borrows: bool

    def play(self, span: range, report: Callable[[float], object] = lambda episodes: None) -> Block:
        keys, agent_keys = (
            episode_keys(
                np.full(len(span), root_key(self.seed, owner)),
                self.purpose.value,
                np.arange(span.start, span.stop),
            )
            for owner in ("world", "agent")
        )
        with seeded_globals(int(agent_keys[0])):
            block: Playthrough | WrappedPlaythrough
            if self.wrappers.wraps_each_env:
                block = WrappedPlaythrough(
                    self.problem, keys, self.purpose, self.wrappers, agent_keys
                )
            else:
                block = Playthrough(self.problem, keys, self.purpose)
            has_state = hasattr(self.agent, "initial_state")
            state = self.agent.initial_state(agent_keys) if has_state else None
            t, horizon = 0, self.problem.description.horizon
            while not block.finished:
                state = self._step(block, state, t)
                t += 1
                if t % _STEPS_PER_REPORT == 0:
                    report(len(span) * _STEPS_PER_REPORT / horizon)
            report(len(span) * max(0, horizon - t + t % _STEPS_PER_REPORT) / horizon)
        return block.block

    def _step(self, block: Playthrough | WrappedPlaythrough, state: Any, t: int) -> Any:
        observations = block.observe(self.borrows)
        for wrapper in self.wrappers.filters:
            observations = wrapper(observations, t == 0)
        predict = self.agent.predict
        if self.wants_masks:
            predict = partial(predict, action_masks=block.action_masks())
        answer = predict(
            observations,
            state=state,
            episode_start=block.episode_start,
            deterministic=self.deterministic,
        )
        if not isinstance(answer, tuple) or len(answer) != 2:
            raise ValueError(f"predict must return (actions, state), not {checks.show(answer)}")
        try:
            block.step(answer[0])
        except ValueError as error:
            batch = len(block.episode_start)
            raise ValueError(f"in step {t} of a batch of {batch} episodes, {error}") from error
        return answer[1]

    def for_workers(self) -> "Run":
        lean = without_training_data(self.agent) if is_sb3_model(self.agent) else self.agent
        return replace(self, agent=lean)


def prepare(
    agent: Any, env: Any, seed: int, deterministic: bool | None, purpose: str = "test"
) -> Run:
    """Check that `agent` can play `env`, without playing."""
    inside = unwrap(env)
    wants_masks = takes_masks(agent)
    purposes = {"test": Purpose.TEST, "validate": Purpose.VALIDATE}
    return Run(
        agent,
        inside.problem,
        wrappers_for(agent, inside),
        checks.whole("seed", seed, 0),
        purposes[checks.choice("purpose", purpose, purposes)],
        deterministic is None or checks.flag("deterministic", deterministic),
        wants_masks,
        getattr(agent, "borrows_observation", False),
    )
