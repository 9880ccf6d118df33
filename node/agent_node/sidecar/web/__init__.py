"""The dashboard: its files, login, invitations and event stream. All that it shows is from the public API.

`static/` holds plain ES modules and CSS, with no build step. The sidecar reads them once, so restart it after an edit.
`static/vendor/` holds released files of Preact, htm, Chart.js and Lucide, which `scripts/vendor-dashboard` fetches.
Routes under `/ui/` are the page's own, and may change.
"""

from functools import partial

from aiohttp import web

from agent_node.sidecar.gate import Gate
from agent_node.sidecar.web import events, invitations, page
from agent_node.sidecar.web.login import Logins


def attach(app: web.Application, gate: Gate) -> None:
    logins = Logins(gate)
    app.router.add_get("/", page.serve_file)
    app.router.add_get("/ui/static/{name:.+}", page.serve_file)
    app.router.add_post("/ui/login", logins.issue)
    app.router.add_post("/ui/session", logins.redeem)
    app.router.add_delete("/ui/session", logins.end)
    app.router.add_get("/v1/events", partial(events.stream, gate))
    app.router.add_post("/ui/invite", partial(invitations.invite_reader, gate))
    app.router.add_post("/ui/join", partial(invitations.join, gate))
