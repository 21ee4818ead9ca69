"""Try every route with no token, and with each kind that is not its own."""

from pathlib import Path
from types import SimpleNamespace
from typing import Any

import httpx

from evals.fleet.rig import Options, Result, rig
from oldhand.team.server import routes
from oldhand.team.server.postgres import Postgres
from oldhand.team.server.tokens import Tokens


def run(_: Options) -> Result:
    with rig(replicas=1, workers=0) as running:
        found = probe(running.stack.url, running.postgres)
    return {
        **found,
        "met": not found["let_in"],
        "faults": found["let_in"] + found["own_token_refused"],
    }


def probe(url: str, postgres: Postgres) -> Result:
    tokens = Tokens(postgres)
    ours, monitor = tokens.create("ours", "write")[1], tokens.create(None, "monitor")[1]
    theirs = tokens.create("theirs", "write")[1]
    revoked = [tokens.create("ours", "write"), tokens.create(None, "monitor")]
    for identity, _ in revoked:
        tokens.revoke(identity)
    strangers = {
        "none": "",
        "another project's": theirs,
        "another project's, renamed": theirs.replace("theirs", "ours"),
        **{f"revoked {n}": token for n, (_, token) in enumerate(revoked)},
    }
    # The list comes from the application itself, so that a new route cannot be overlooked.
    node: Any = SimpleNamespace(postgres=postgres, projects=SimpleNamespace(scratch=Path("/")))
    every: list[Any] = routes.build(node).routes
    let_in, refused = [], []
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as http:
        for route in every:
            path = route.path.replace("{project}", "ours")
            own, other = (ours, monitor) if "ours" in path else (monitor, ours)
            for method in route.methods:
                for label, token in {**strangers, "the other kind": other, "own": own}.items():
                    headers = {"Authorization": f"Bearer {token}"} if token else {}
                    status = http.request(method, path, headers=headers, json=[]).status_code
                    if label == "own" and status in (401, 403):
                        refused.append(f"{method} {path}")
                    elif label != "own" and status not in (401, 403):
                        let_in.append(f"{method} {path} with {label}: {status}")
    return {"routes": len(every), "let_in": let_in, "own_token_refused": refused}
