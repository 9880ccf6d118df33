"""Reads an erasure as tests compare it, and makes a store count as a large one."""

from agent_node import times
from agent_node.maintenance.compaction import LAST, Last


def compaction_took(node, seconds):
    node.agent.write(lambda txn: LAST.put(txn, Last(txn.now, seconds * times.SECOND)))


def states(node, id):
    return {each.address: each.state for each in node.erasures(id).erasures[0].wallets}


def answers(node, id):
    return {each.address: each.request for each in node.erasures(id).erasures[0].wallets if each.request}
