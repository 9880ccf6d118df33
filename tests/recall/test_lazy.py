import threading

from agent_node.recall.lazy import lazy


def test_one_object_s_slow_value_holds_up_no_other_and_is_computed_once():
    both = threading.Barrier(2, timeout=60)

    class Search:
        @lazy
        def place(self):
            return both.wait()

    first, second = Search(), Search()
    (other := threading.Thread(target=lambda: first.place)).start()
    assert second.place in (0, 1)
    other.join()
    assert first.place + second.place == 1
