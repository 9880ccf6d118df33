"""Puts a streamed artifact together, so that what is remembered is the whole and not each of its chunks."""

from copy import deepcopy

from a2a.types import Artifact, Task, TaskArtifactUpdateEvent, TaskState, TaskStatusUpdateEvent

from agent_node.adapters.a2a import payloads
from agent_node.adapters.a2a.payloads import Event, Payload

_GOING_ON = (TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING)


class Stream:
    """The answers to one request. Both ends see the same events, so they come to the same artifacts."""

    def __init__(self) -> None:
        self._artifacts: dict[str, Artifact] = {}
        self._grown: dict[str, Artifact] = {}

    def _begin(self, artifact: Artifact) -> None:
        self._artifacts[artifact.artifact_id] = deepcopy(artifact)
        self._grown.pop(artifact.artifact_id, None)

    def _completed_by(self, event: Event) -> list[Artifact]:
        if isinstance(event, Task):
            for each in event.artifacts:
                self._begin(each)
        elif isinstance(event, TaskStatusUpdateEvent) and event.status.state not in _GOING_ON:
            return [self._grown.pop(id) for id in list(self._grown)]
        elif isinstance(event, TaskArtifactUpdateEvent) and not event.append:
            self._begin(event.artifact)
        elif isinstance(event, TaskArtifactUpdateEvent):
            id = event.artifact.artifact_id
            whole = self._grown[id] = self._artifacts.setdefault(id, Artifact(artifact_id=id))
            whole.parts.extend(event.artifact.parts)
            if (
                event.artifact.metadata
            ):  # As the SDK's task store does, so that `get_task` brings nothing new.
                whole.metadata.update(dict(event.artifact.metadata.items()))
            return [self._grown.pop(id)] if event.last_chunk else []
        return []

    def payload_of(self, event: Event) -> Payload:
        return payloads.of_event(event, self._completed_by(event))
