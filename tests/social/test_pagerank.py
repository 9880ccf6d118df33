import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_node.social.pagerank import DAMPING, voices

ME, SUBJECT = 0, 1


def voices_of(edges, wallets):
    ends = np.array(list(edges), np.intp).reshape(-1, 2)
    trust = np.array(list(edges.values()), float)
    return voices(ends[:, 0], ends[:, 1], trust, wallets=wallets, me=ME, subject=SUBJECT)


def webs(trusters, trusted, lowest=-1):
    return st.dictionaries(st.tuples(st.integers(*trusters), st.integers(*trusted)), st.floats(lowest, 1))


def test_trust_halves_at_each_hop_and_splits():
    edges = {(ME, 2): 0.8, (2, 3): 1, (3, 4): 1, (3, 5): 1, (5, 6): 0.1}
    assert voices_of(edges, 7) == pytest.approx([0, 0, 0.8, 0.4, 0.1, 0.1, 0.005])


def test_neither_the_subject_nor_a_distrusted_wallet_passes_trust_on():
    edges = {(ME, SUBJECT): 1, (SUBJECT, 2): 1, (ME, 3): 1, (3, 4): 1, (ME, 4): -0.1, (4, 5): 1, (3, 6): -1}
    assert voices_of(edges, 7).tolist() == [0, 0, 0, 1, 0, 0, 0]


@given(webs((2, 7), (2, 7), lowest=0))
def test_it_solves_the_pagerank_equation(edges):
    matrix = np.zeros((8, 8))
    for (truster, trusted), trust in edges.items():
        matrix[truster, trusted] = trust * (truster != trusted)
    matrix /= np.maximum(matrix.sum(axis=1, keepdims=True), 1)
    solved = np.linalg.solve(np.eye(8) - DAMPING * matrix.T, 0.3 * np.eye(8)[2])
    assert voices_of(edges | {(ME, 2): 0.3}, 8) == pytest.approx(solved, abs=1e-8)


@given(webs((0, 7), (0, 7)), webs((8, 15), (0, 15)))
def test_wallets_that_no_path_reaches_change_nothing(honest, ring):
    assert voices_of(honest | ring, 16).tolist() == [*voices_of(honest, 8), *[0] * 8]


@given(webs((3, 15), (3, 15)))
def test_a_ring_has_at_most_twice_what_enters_it(ring):
    assert voices_of(ring | {(ME, 2): 1, (2, 3): 0.2}, 16)[3:].sum() <= 2 * DAMPING * 0.2 + 1e-12
