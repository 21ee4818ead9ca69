"""A model that takes a fixed time. It has no opinions, so nothing here measures quality."""

import re
import time
import zlib

from tests.model_server import ModelServer, call, offered, text_of


def mock_model(delay: float) -> ModelServer:
    """For one request in four it keeps a note, which makes the workers compare memories too."""

    def answer(request: dict[str, object]) -> object:
        if "retire" not in offered(request):
            return []  # a question of recall, which is not what is being timed
        time.sleep(delay)
        said = re.search(r"^(\d+\.\d+) USER: ([^\n]{20,80})", text_of(request), re.M)
        is_lasting = said and zlib.crc32(said[2].encode()) % 4 == 0
        return [*([_note(said[1], said[2])] if said and is_lasting else []), call("finish")]

    return ModelServer(answer)


def variables_for(server: ModelServer) -> dict[str, str]:
    return {**server.variables, "OLDHAND_DAILY_TOKENS": str(10**11)}


def _note(place: str, words: str) -> object:
    text = f"Keep this request in mind: {words}"
    fields = {"name": f"note-{time.time_ns()}", "description": text, "body": text, "use_case": ""}
    return call("create", type="project", evidence=[place], **fields)
