"""Send an agent's events over HTTP. First, in a project:

    OLDHAND_TOKEN=secret oldhand serve --port 8765

Then: OLDHAND_TOKEN=secret python http_agent.py http://127.0.0.1:8765
"""

import json
import os
import sys
import time
import urllib.request
import uuid

URL = sys.argv[1]
HEADERS = {"Authorization": f"Bearer {os.environ['OLDHAND_TOKEN']}"}


def call(route, event=None):
    request = urllib.request.Request(URL + route, event and json.dumps(event).encode(), HEADERS)
    with urllib.request.urlopen(request) as response:
        return json.load(response)


first, second = str(uuid.uuid4()), str(uuid.uuid4())
for event in [
    {"kind": "tool_failure", "command": "npm test", "output": 'Missing script: "test"'},
    {"kind": "tool_result", "command": "npm run spec", "output": "12 passing"},
    {"kind": "session_end"},
]:
    call("/v1/events", {"session": first, **event})

while not any(found["type"] == "lesson" for found in call("/v1/recall?query=npm+test")):
    time.sleep(0.5)  # reflection runs in the background

print(call("/v1/events", {"session": second, "kind": "task", "text": "Fix the cart"})["context"])
