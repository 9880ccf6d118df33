"""The verbs that touch wallets and node keys."""

from agent_node.operations.inviting import invite, join
from agent_node.operations.keys import keys, revoke
from agent_node.operations.registration import backup, register, restore


class IdentityVerbs:
    register = register
    keys = keys
    revoke = revoke
    backup = backup
    restore = restore
    invite = invite
    join = join
