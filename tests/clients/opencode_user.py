"""Talk to `opencode serve` as its terminal does: `opencode_user.py PROGRAM PROMPT`.

The user gives the prompt, runs a slash command, refuses what it asks leave for, and compacts.
Prints the toasts that the terminal would show.
"""

import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.request import Request, urlopen


def talk(url, prompt):
    def post(route, **body):
        headers = {"Content-Type": "application/json"}
        with urlopen(Request(url + route, json.dumps(body).encode(), headers)) as answer:
            return json.loads(answer.read() or "null")

    def until(kind):
        for line in events:
            event = json.loads(line[5:]) if line.startswith(b"data:") else {}
            if event.get("type") == "tui.toast.show":
                print(event["properties"]["message"])
            if event.get("type") == kind:
                return event["properties"]
        raise EOFError(f"no {kind} came")

    with urlopen(f"{url}/event") as events, ThreadPoolExecutor() as background:
        session = f"/session/{post('/session', title='Test')['id']}"
        post(f"{session}/prompt_async", parts=[{"type": "text", "text": prompt}])
        until("session.idle")
        until("session.idle")  # it was sent back

        command = background.submit(
            post, f"{session}/command", command="tidy", arguments="the cart"
        )
        asked = until("permission.asked")
        post(f"/permission/{asked['id']}/reply", reply="reject", message="Never delete files.")
        command.result()

        post(f"{session}/summarize", providerID="s", modelID="m")
        post("/instance/dispose")
        until("server.instance.disposed")


if __name__ == "__main__":
    with subprocess.Popen(
        [sys.argv[1], "serve", "--port", "0"], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            addresses = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stdout)
            talk(next(filter(None, addresses))[0], sys.argv[2])
        finally:
            server.kill()
