"""The agents by name."""

from typing import Any

from bandit_baselines.agents.base import Agent
from bandit_baselines.agents.channel_index import BestFixed, Myopic, Whittle
from bandit_baselines.agents.channel_learners import BayesWhittle, PlugInWhittle, ThompsonWhittle
from bandit_baselines.agents.channel_optimal import Optimal
from bandit_baselines.agents.channel_queue import Queue
from bandit_baselines.agents.confidence import (
    KLUCB,
    MOSS,
    UCB,
    Agrawal,
    EpsilonGreedy,
    Greedy,
    UCBTuned,
)
from bandit_baselines.agents.exp3 import Exp3
from bandit_baselines.agents.leaders import LaiRobbins
from bandit_baselines.agents.posterior import BayesUCB, MarkovThompson, Thompson
from bandit_baselines.agents.ranked import RankedExp3, RankedThompson, RankedUCB
from bandit_baselines.agents.uniform import Random
from bandit_envs.core import checks
from bandit_envs.interfaces.unwrap import unwrap

AGENTS: dict[str, type[Agent[Any]]] = {
    "random": Random,
    "best-fixed": BestFixed,
    "myopic": Myopic,
    "whittle": Whittle,
    "queue": Queue,
    "optimal": Optimal,
    "plug-in-whittle": PlugInWhittle,
    "bayes-whittle": BayesWhittle,
    "thompson-whittle": ThompsonWhittle,
    "greedy": Greedy,
    "epsilon-greedy": EpsilonGreedy,
    "ucb": UCB,
    "kl-ucb": KLUCB,
    "thompson": Thompson,
    "lai-robbins": LaiRobbins,
    "agrawal": Agrawal,
    "moss": MOSS,
    "bayes-ucb": BayesUCB,
    "ucb-tuned": UCBTuned,
    "exp3": Exp3,
    "markov-thompson": MarkovThompson,
    "ranked-ucb": RankedUCB,
    "ranked-exp3": RankedExp3,
    "ranked-thompson": RankedThompson,
}


def register(name: str, agent_class: type[Agent[Any]]) -> None:
    """Add an agent to `make`, to `available`, and to every comparison that it fits."""
    if not (isinstance(agent_class, type) and issubclass(agent_class, Agent)):
        raise ValueError(f"register takes a subclass of Agent, not {checks.show(agent_class)}")
    if name in AGENTS:
        raise ValueError(f"an agent named {name!r} is already registered")
    AGENTS[name] = agent_class


def available(env: Any) -> list[str]:
    """The names of the agents that fit `env`."""
    description = unwrap(env).problem.description
    return [name for name, agent in AGENTS.items() if agent.misfit(description) is None]


def make(name: str, env: Any, seed: int = 0, **keywords: Any) -> Agent[Any]:
    """The agent `name`, built from `env`'s public description. `keywords` go to the agent."""
    agent_class = AGENTS[checks.choice("agent", name, AGENTS)]
    inside = unwrap(env)
    if reason := agent_class.misfit(inside.problem.description):
        raise ValueError(
            f"{name} does not fit this {inside.name}: {reason}; "
            f"choose from {', '.join(available(inside))}"
        )
    checks.keywords(name, agent_class, keywords, skip=2)
    return agent_class(inside.problem.description, seed, **keywords)
