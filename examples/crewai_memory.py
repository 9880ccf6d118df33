"""A crew that remembers. Run it twice: the second run finds the first one's result in its prompt."""

from crewai import Agent, BaseLLM, Crew, Task

from agent_node import Node
from agent_node.adapters.crewai import NodeMemory


class OfflineModel(BaseLLM):
    """Stands in for a real model, so that this runs with no key."""

    def call(self, messages, *args, **kwargs):
        knew = "14 March" in str(messages)
        print("From memory." if knew else "Looked it up.")
        return "Final Answer: Acme renews on 14 March."


with Node.open("example", create=True) as node:
    analyst = Agent(
        role="Analyst", goal="Know our customers", backstory="", llm=OfflineModel(model="offline")
    )
    task = Task(description="When does Acme renew?", expected_output="A date", agent=analyst)
    crew = Crew(name="sales", agents=[analyst], tasks=[task], memory=NodeMemory(node, mode="shared"))
    print(crew.kickoff().raw)
