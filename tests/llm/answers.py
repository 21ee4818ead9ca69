import json

from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.tools import tool

from oldhand.agents.asking import Asker
from oldhand.llm.model import connect
from oldhand.settings import Settings
from tests.model_server import call


@tool
def learn(title: str):
    """Keep a lesson."""


GOOD = [call("learn", title="Use tox")]
WRITTEN = json.dumps({"calls": GOOD})
"""The same from a model without tool calls."""


def made(reply):
    return [call(each["name"], **each["args"]) for each in reply.tool_calls]


def ask(material="a session", purpose="extract", **options):
    """The calls of one round."""
    asker = Asker(connect(Settings.from_environment()))
    opening = [SystemMessage("Find lessons."), HumanMessage(material)]
    return made(asker.converse(opening, [learn], purpose=purpose, **options))
