"""A model that takes a fixed time. It has no opinions, so nothing here measures quality."""

import re
import time
import zlib

from tests.model_server import ModelServer, text_of


def mock_model(delay: float) -> ModelServer:
    """For one request in four it proposes a note, which makes the workers compare memories too."""

    def answer(request: dict[str, object]) -> dict[str, object]:
        asked, shape = text_of(request), str(request.get("response_format"))
        if "'proposals'" not in shape and "'others'" not in shape:
            return {}  # a question of recall, which is not what is being timed
        time.sleep(delay)
        if "'others'" in shape:
            return {"others": []}
        said = re.search(r"\[(\d+)\] USER: ([^\n]{20,80})", asked)
        is_lasting = said and zlib.crc32(said[2].encode()) % 4 == 0
        proposals = [_note(int(said[1]), said[2])] if said and is_lasting else []
        return {"proposals": proposals, "look_up": [], "verdicts": []}

    return ModelServer(answer)


def variables_for(server: ModelServer) -> dict[str, str]:
    return {**server.variables, "OLDHAND_DAILY_TOKENS": str(10**11)}


def _note(event: int, quote: str) -> dict[str, object]:
    blank = dict.fromkeys(("why", "how_to_apply", "use_case"), "")
    text = f"Keep this request in mind: {quote}"
    fields = {"action": "create", "number": 0, "type": "project", "keywords": [], "sure": True}
    return {
        **blank,
        **fields,
        "event": event,
        "quote": quote,
        "description": text,
        "statement": text,
    }
