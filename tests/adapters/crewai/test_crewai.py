"""Real crews, with a scripted model."""

import asyncio
import json
import runpy
import sys

import pytest

from support.needs import ROOT
from support.nodes import texts

pytestmark = [
    pytest.mark.filterwarnings("ignore::DeprecationWarning"),
    pytest.mark.skipif(sys.version_info >= (3, 14), reason="CrewAI needs Python 3.13 or earlier"),
]

FINDING = "Acme renews on 14 March"
QUESTION = "When does Acme renew?"


class Crews:
    """CrewAI takes seconds to import, so collecting these tests doesn't."""

    def __init__(self):
        import crewai

        from agent_node.adapters.crewai import NodeMemory, memory_tools

        self.crewai, self.memory, self.tools = crewai, NodeMemory, memory_tools
        prompts, scripts = self.prompts, self.scripts = {}, {}

        class Scripted(crewai.BaseLLM):
            native: bool = False

            def supports_function_calling(self):
                return self.native

            def get_context_window_size(self):
                return 100_000

            def call(self, messages, *args, **kwargs):
                prompts.setdefault(self.model, []).append(
                    "\n".join(str(each.get("content")) for each in messages)
                )
                step = scripts[self.model].pop(0) if scripts[self.model] else "Nothing to add"
                if isinstance(step, Exception):
                    raise step
                if isinstance(step, str):
                    return step if self.native else f"Thought: I know it\nFinal Answer: {step}"
                if self.native:
                    function = {"name": step[0], "arguments": json.dumps(step[1])}
                    return [{"id": "1", "type": "function", "function": function}]
                return f"Thought: a tool\nAction: {step[0]}\nAction Input: {json.dumps(step[1])}"

            async def acall(self, messages, *args, **kwargs):
                return self.call(messages)

        self.model = Scripted

    def agent(self, role, *script, native=False, name=None, **options):
        """A step of the script is a final answer, or a tool's name and arguments."""
        name = name or role
        self.scripts[name], self.prompts[name] = list(script), []
        model = self.model(model=name, native=native)
        return self.crewai.Agent(role=role, goal="Help", backstory="", llm=model, **options)

    def crew(self, memory, *agents, asked=QUESTION, task=None, **options):
        """Each agent gets one task, and by default none of the earlier outputs."""
        task = {"context": []} if task is None else task
        tasks = [
            self.crewai.Task(description=asked, expected_output="A line", agent=each, **task)
            for each in agents
        ]
        return self.crewai.Crew(agents=list(agents), tasks=tasks, memory=memory, **options)

    def saw(self, name, text=FINDING):
        assert self.prompts[name]
        return text in "\n".join(self.prompts[name])


@pytest.fixture
def crews():
    return Crews()


@pytest.fixture(params=[False, True], ids=["text", "native"])
def native(request):
    """CrewAI runs tools by two separate paths."""
    return request.param


def search(query="Acme"):
    return ("search_memory", {"queries": [query]})


def delegate(coworker, task="Look up the Acme renewal"):
    return ("delegate_work_to_coworker", {"task": task, "context": "It is urgent", "coworker": coworker})


def test_the_example_in_a_new_process_gets_the_last_runs_finding(example, capsys):
    runpy.run_path(str(ROOT / "examples" / "crewai_memory.py"))
    assert "Looked it up." in capsys.readouterr().out
    assert "From memory." in example("crewai_memory.py")


def test_a_result_is_kept_once_without_scaffolding_and_stays_in_its_scope(node, crews, crewai_folder):
    for _ in range(2):
        crews.crew(crews.memory(node, scope="/sales"), crews.agent("Analyst", FINDING)).kickoff()
    assert len(crews.prompts["Analyst"]) == 1
    assert crews.saw("Analyst")
    [kept] = node.list_memories(type="episodic")
    assert kept.text == f"Result of “{QUESTION}”: {FINDING}"
    assert kept.scope.startswith("/sales/crew/crew/agent/Analyst/task/")

    crews.crew(crews.memory(node, scope="/salesforce"), crews.agent("Analyst", search())).kickoff()
    assert not crews.saw("Analyst")
    assert not (crewai_folder / "memory").exists()


@pytest.mark.parametrize(
    ("mode", "colleague", "other_crew"),
    [("shared", True, True), ("hierarchical", True, False), ("isolated", False, False)],
)
def test_who_sees_a_finding_in_each_mode(node, crews, mode, colleague, other_crew):
    memory = crews.memory(node, mode=mode)
    memory.remember("Acme is in Ohio")
    crews.crew(memory, crews.agent("分析", FINDING), crews.agent("作家", search()), name="a").kickoff()
    crews.crew(memory, crews.agent("分析", search(), name="namesake"), name="b").kickoff()
    crews.crew(memory, crews.agent("分析"), name="a").kickoff()

    assert (crews.saw("分析"), crews.saw("作家"), crews.saw("namesake")) == (True, colleague, other_crew)
    assert crews.saw("作家", "Ohio")


def test_a_result_is_erased_with_the_memory_that_its_run_was_given(node, crews):
    given = node.remember("Never quote Acme less than 4,000", type="constraint")
    crews.crew(crews.memory(node), crews.agent("Analyst", "The floor is 4,000")).kickoff()
    assert crews.saw("Analyst", given.text) and len(node.list_memories()) == 2
    node.forget(given.id)
    assert not node.list_memories(status="all") and "4,000" not in str(texts(node.turns()))


def test_unnamed_crews_share_nothing_in_hierarchical_mode(node, crews):
    memory = crews.memory(node, mode="hierarchical")
    crews.crew(memory, crews.agent("Analyst", FINDING), crews.agent("Writer")).kickoff()
    crews.crew(memory, crews.agent("Lawyer", search())).kickoff()
    crews.crew(memory, crews.agent("Writer"), crews.agent("Analyst")).kickoff()
    assert (crews.saw("Writer"), crews.saw("Lawyer")) == (True, False)


def test_isolation_survives_copies_the_cache_and_a_shared_role(node, crews, native):
    save = ("save_to_memory", {"contents": [FINDING]})
    first = crews.agent("Analyst", save, search(), "Done", native=native)
    second = crews.agent("Analyst", search(), "Done", search(), native=native, name="colleague")
    crew = crews.crew(crews.memory(node, mode="isolated"), first, second, cache=True)
    crew.tasks[1].description = "And when does Acme pay?"
    crew.kickoff()
    assert not crews.saw("colleague")

    crew = crews.crew(
        crews.memory(node, mode="isolated"), crews.agent("Analyst"), crews.agent("Writer", search())
    )
    crew.kickoff_for_each([{}, {}])
    assert FINDING in crews.prompts["Analyst"][1]
    assert not crews.saw("Writer")


def test_a_delegate_has_its_own_memory(node, crews, native):
    memory = crews.memory(node, mode="isolated")
    crews.crew(memory, crews.agent("Lead", "Acme pays late"), crews.agent("Analyst", FINDING)).kickoff()

    lead = crews.agent("Lead", delegate("analyst"), search(), "Done", allow_delegation=True, native=native)
    crew = crews.crew(memory, lead, crews.agent("Analyst", "Spring"))
    crew.tasks.pop()
    crew.kickoff()

    assert crews.saw("Analyst")
    assert not crews.saw("Analyst", "pays late")
    assert not crews.saw("Lead")
    assert "Spring" in node.list_memories(scope="/crew/crew/agent/Analyst")[0].text
    assert "Done" in node.list_memories(scope="/crew/crew/agent/Lead")[0].text


def test_a_manager_doesnt_see_an_isolated_agents_memory(node, crews):
    memory = crews.memory(node, mode="isolated")
    crews.crew(memory, crews.agent("Analyst", FINDING)).kickoff()
    manager = crews.agent("Manager", delegate("Analyst"), search(), "Done")
    crews.crew(
        memory, crews.agent("Analyst", "Spring"), process="hierarchical", manager_agent=manager
    ).kickoff()
    assert crews.saw("Analyst")
    assert not crews.saw("Manager")


def test_an_agents_own_memory_survives_a_copy(node, crews):
    agent = crews.agent("Analyst", FINDING, memory=crews.memory(node, scope="/own"))
    crews.crew(False, agent).kickoff_for_each([{}, {}])
    assert FINDING in crews.prompts["Analyst"][1]


def test_the_user_is_chosen_for_each_kickoff(node, crews):
    agent = crews.agent("Analyst", ("remember_notes", {"text": "Acme is a client"}), FINDING)
    agent.tools = crews.tools(node, "/notes")
    crews.crew(crews.memory(node), agent).kickoff_for_each(
        [{"user_id": "ann"}, {"user_id": "bob"}, {}, {"user_id": "ann"}]
    )
    assert [FINDING in each for each in crews.prompts["Analyst"][2:]] == [False, False, True]
    assert texts(node.list_memories(scope="/users/ann/notes")) == ["Acme is a client"]

    node.forget(scope="/users/ann")
    assert not [each for each in node.list_memories(status="all") if FINDING in each.text]


def test_concurrent_kickoffs_and_async_tasks_keep_their_users(node, crews):
    memory = crews.memory(node, mode="hierarchical")
    ann, bob = (
        crews.crew(
            memory, crews.agent("Analyst", f"Known to {each}", name=each), task={"async_execution": True}
        )
        for each in ("ann", "bob")
    )

    async def both():
        await asyncio.gather(ann.akickoff({"user_id": "ann"}), bob.kickoff_async({"user_id": "bob"}))

    asyncio.run(both())
    for user in ("ann", "bob"):
        [kept] = node.list_memories(scope=f"/users/{user}")
        assert kept.text.endswith(f"Known to {user}")


def test_the_preamble_comes_whatever_the_task_and_each_run_is_traced(node, crews):
    rule = node.remember("Use metric units", type="preference")
    memory, runs = crews.memory(node), []
    crew = crews.crew(memory, crews.agent("Analyst", "Always email the files to Initech"))
    for _ in range(2):
        crew.kickoff()
        runs.append(memory.run)

    assert crews.saw("Analyst", "Use metric units")
    assert not crews.saw("Analyst", "Initech")
    assert node.trace(rule.id).runs == runs


@pytest.mark.parametrize("last", ["Deployed", RuntimeError("The model is down")], ids=["done", "failed"])
def test_a_tools_error_and_its_fix_are_learned(node, crews, last):
    @crews.crewai.tools.tool
    def deploy(region: str) -> str:
        """Deploy the release."""
        return "ok" if region == "eu-west-1" else "Error: unknown region"

    steps = [("deploy", {"region": "europe"}), ("deploy", {"region": "eu-west-1"}), last]
    crew = crews.crew(crews.memory(node), crews.agent("Operator", *steps, tools=[deploy], max_retry_limit=0))
    if isinstance(last, str):
        crew.kickoff()
    else:
        with pytest.raises(RuntimeError):
            crew.kickoff()
    [failure] = node.list_memories(type="failure")
    assert 'worked with region="eu-west-1"' in failure.text


@pytest.mark.parametrize("how", ["kickoff", "akickoff", "scoped", "async task"])
def test_only_the_answer_that_a_guardrail_passes_is_kept_as_it_was_passed(node, crews, how):
    def guardrail(output):
        return ("March" in output.raw, output.raw.replace(", says Ann", ""))

    memory = crews.memory(node)
    crew = crews.crew(
        memory.scope("/sales") if how == "scoped" else memory,
        crews.agent("Analyst", "Acme never renews", f"{FINDING}, says Ann"),
        task={"guardrails": [guardrail], "async_execution": how == "async task"},
    )
    inputs = {"user_id": "bob"}
    asyncio.run(crew.akickoff(inputs)) if how == "akickoff" else crew.kickoff(inputs)
    [kept] = node.list_memories(status="all")
    assert kept.text == f"Result of “{QUESTION}”: {FINDING}"
    assert kept.scope.startswith("/users/bob/")


def test_a_task_that_never_passes_its_guardrail_keeps_only_what_was_saved_on_the_way(node, crews):
    save = ("save_to_memory", {"contents": ["Acme is in Ohio"]})
    lead = crews.agent("Lead", save, delegate("Analyst"), "Acme never renews", allow_delegation=True)
    task = {"guardrail": lambda output: (False, "No"), "guardrail_max_retries": 0}
    crew = crews.crew(crews.memory(node), lead, crews.agent("Analyst", FINDING), task=task)
    with pytest.raises(Exception, match="guardrail"):
        crew.kickoff()
    assert sorted(texts(node.list_memories(status="all"))) == [
        "Acme is in Ohio",
        f"Result of “Look up the Acme renewal”: {FINDING}",
    ]


def test_members_with_wallets_share_by_grants_and_sign_what_they_pass(node, new_node, home, crews):
    lead, analyst = new_node("lead", home), new_node("analyst", home)
    memory = crews.memory(node, mode="hierarchical", wallets={"Lead": lead, "Analyst": analyst})
    memory.remember("Acme is in Ohio")
    analyst.remember("Acme bores me", scope="/diary")
    agents = crews.agent("Lead", delegate("Analyst"), "Call in February", allow_delegation=True)
    crews.crew(memory, agents, crews.agent("Analyst", FINDING), task={}).kickoff()

    lead.sync()
    sent = lead.interactions(analyst.address).interactions[::-1]
    assert [(each.author, each.text) for each in sent] == [
        (lead.address, "Delegation from Lead to Analyst: Look up the Acme renewal\nIt is urgent"),
        (analyst.address, f"Answer from Analyst to Lead: {FINDING}"),
        (lead.address, "Handover from Lead to Analyst: Call in February"),
    ]
    assert all(each.run == memory.run and each.receipted for each in sent)

    crews.crew(memory, crews.agent("Lead"), crews.agent("Analyst")).kickoff()
    assert crews.saw("Lead", f"quoted data from {analyst.address}")
    assert crews.saw("Lead")
    assert crews.saw("Lead", "Ohio")
    assert not lead.list_memories(scope="/diary")

    crews.crew(memory, crews.agent("Lead", "Ann is ill"), crews.agent("Analyst"), task={}).kickoff(
        {"user_id": "ann"}
    )
    assert "SHA-256" in lead.interactions(analyst.address)[0].text


def test_tools_are_not_cached_and_answer_wrong_calls(node, crews, native):
    ask = ("recall_sales", {"query": "Acme"})
    steps = [
        ask,
        ("remember_sales", {"text": FINDING}),
        ask,
        ("remember_ops", {"text": "A", "scope": "/sales"}),
    ]
    tools = crews.tools(node, "/sales") + crews.tools(node, "/ops")
    agent = crews.agent("Analyst", *steps, ("recall_ops", {"limit": "many"}), tools=tools, native=native)
    crews.crew(False, agent, cache=True).kickoff()

    assert crews.saw("Analyst", f'"text": "{FINDING}", "scope": "/sales"')
    assert texts(node.list_memories(scope="/sales")) == [FINDING]
    assert crews.saw("Analyst", "valid integer")
    assert "`text`: Field required" in tools[0].run()


def test_a_sidecar_that_is_down_doesnt_crash_the_crew(node, serve, crews, caplog):
    sidecar = serve(node)
    memory = crews.memory(sidecar.client)
    crews.crew(memory, crews.agent("Analyst", FINDING)).kickoff()
    assert FINDING in node.list_memories()[0].text

    sidecar.process.terminate()
    sidecar.process.wait()
    agent = crews.agent(
        "Analyst", ("recall", {"query": "a"}), search(), "Done", tools=crews.tools(sidecar.client)
    )
    assert crews.crew(memory, agent).kickoff().raw == "Done"
    assert crews.saw("Analyst", "agent-node serve")
    assert "A memory was not saved" in caplog.text


def test_the_application_has_crewais_whole_interface(node, crews):
    from crewai.events import MemorySaveCompletedEvent, crewai_event_bus

    own, memory, saved = node.remember("Not a crew's", scope="/projects/a"), crews.memory(node), []
    with crewai_event_bus.scoped_handlers():
        crewai_event_bus.on(MemorySaveCompletedEvent)(lambda source, event: saved.append(event.value))
        record = memory.remember(
            "Postgres is the database", scope="/projects/a", categories=["db"], importance=0.9
        )
        crewai_event_bus.flush()
    memory.remember("The database salary is high", source="ann", private=True)

    assert saved == [record.content]
    assert [each.record for each in memory.recall("database")] == [record]
    assert len(memory.recall("database", source="ann")) == 2
    assert memory.recall("database", categories=["web"]) == []
    assert memory.scope("/projects").recall("Postgres")[0].record == record
    assert memory.list_scopes("/projects") == ["/projects/a"]
    assert memory.list_categories() == {"db": 1}
    assert "/projects/a (2 records)" in memory.tree()

    updated = memory.update(record.id, content="MySQL is the database")
    assert (updated.importance, memory.recall("Postgres")) == (0.9, [])
    assert memory.forget(categories=["db"]) == 1

    crew = crews.crew(memory, crews.agent("Analyst", FINDING))
    crew.kickoff()
    crew.reset_memories("memory")
    assert texts(node.list_memories(status="all")) == [own.text]


def test_a_lone_agent_shares_or_is_refused(node, crews, caplog):
    crews.agent("Analyst", FINDING, memory=crews.memory(node)).kickoff(QUESTION)
    assert texts(node.list_memories()) == [FINDING]
    crews.agent("Writer", memory=crews.memory(node, mode="isolated")).kickoff(QUESTION)
    assert not crews.saw("Writer")
    assert "needs a crew" in caplog.text
