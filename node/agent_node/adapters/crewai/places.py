"""Where a crew's memories lie, and which of them an agent reads in each mode."""

from hashlib import sha256
from typing import Any, Literal

from agent_node.adapters.confinement import Confinement, Reading, is_within, joined, segment
from agent_node.adapters.crewai.stage import Stage
from agent_node.log.scopes import parse_scope

Mode = Literal["shared", "isolated", "hierarchical"]

_UNNAMED = "crew"  # CrewAI's default.


def role_of(agent: Any) -> str:
    """As it was written, before a kickoff's inputs were put in, so that an agent is the same in every run.

    CrewAI overwrites `role` at each kickoff, and offers the template under no public name.
    """
    return str(agent._original_role or agent.role).strip()


class Places:
    """The layout is BASE/crew/CREW/agent/ROLE/task/TASK. All agents read BASE/crew/=all."""

    def __init__(self, base: str, user: str | None, mode: Mode, below: str | None = None) -> None:
        self.within, self.mode, self.base = Confinement(base, user), mode, base
        if below:
            self.base = below if is_within(below := parse_scope(below), base) else joined(base, below)
        self.crews = joined(self.base, "crew")
        self.common = joined(self.crews, "=all")

    def crew(self, stage: Stage) -> str:
        """Where crews must share nothing, an unnamed one is known by its roles."""
        crew = stage.kickoff.crew
        name = segment((crew.name or _UNNAMED).strip())
        if name == _UNNAMED and self.mode == "hierarchical":
            roles = "/".join(sorted(segment(role_of(each)) for each in crew.agents))
            name += "=" + sha256(roles.encode()).hexdigest()[:12]
        return joined(self.crews, name)

    def agent(self, stage: Stage) -> str:
        role = role_of(stage.agent)
        namesakes = [each for each in stage.kickoff.crew.agents if role_of(each) == role]
        number = next((at for at, each in enumerate(namesakes, 1) if each is stage.agent), 1)
        return joined(self.crew(stage), f"agent/{segment(role)}" + (f"={number}" if number > 1 else ""))

    def task(self, stage: Stage) -> str:
        task = stage.task
        name = task.key[:12] if task.name in (None, "", task.description) else task.name
        return joined(self.agent(stage), f"task/{segment(name)}")

    def pooled(self, stage: Stage) -> str | None:
        """The widest scope of crews' memories that this agent shares with its colleagues."""
        return {"shared": self.crews, "hierarchical": self.crew(stage), "isolated": None}[self.mode]

    def reading(self, stage: Stage | None) -> Reading:
        """With no stage it is the application that reads, and it may read everything."""
        if stage is None or self.mode == "shared":
            return self.within.reading(self.base)
        own, common = (
            self.within.reading(each) for each in (self.pooled(stage) or self.agent(stage), self.common)
        )
        return Reading(scope=own["scope"] + common["scope"], exclude=own["exclude"])
