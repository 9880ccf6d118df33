import multiprocessing
import threading

from agent_node.models.onnx_model import OnnxModel


def _reindex(node):
    node.remember("The child's automobile is red.")
    assert node.reindex().unindexed == 0


def test_a_child_forked_while_another_thread_embeds_can_embed(smart, monkeypatch):
    smart.remember("The first note.")
    smart.recall("note")
    smart.remember("The second note.")
    embedding, forked, embed = threading.Event(), threading.Event(), OnnxModel.embed

    def slow_embed(model, texts):
        if "The second note." in texts and not embedding.is_set():
            embedding.set()
            forked.wait(60)
        return embed(model, texts)

    monkeypatch.setattr(OnnxModel, "embed", slow_embed)
    searching = threading.Thread(target=smart.recall, args=("note",))
    searching.start()
    assert embedding.wait(60)
    child = multiprocessing.get_context("fork").Process(target=_reindex, args=(smart,))
    child.start()
    forked.set()
    child.join(60)
    child.kill()
    searching.join()
    assert child.exitcode == 0
