"""A LangChain agent that remembers. Run it in an empty folder: python langchain_agent.py

Its model is a script, so that no key is needed. The shell and the memory are real.
"""

import subprocess
from pathlib import Path

from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import ToolException, tool

from oldhand import OldhandMiddleware


@tool
def shell(command: str) -> str:
    """Run a shell command."""
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    if done.returncode:
        raise ToolException(done.stdout + done.stderr)
    return done.stdout


class ScriptedModel(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def run(command):
    return AIMessage("", tool_calls=[{"name": "shell", "args": {"command": command}, "id": "1"}])


Path("check.sh").write_text('echo "${STAGE:?must be set}: 3 passed"')
shell.handle_tool_error = True
script = [run("sh check.sh"), run("STAGE=dev sh check.sh"), "The checks pass.", "On it."]

agent = create_agent(
    ScriptedModel(messages=iter(script)), [shell], middleware=[OldhandMiddleware()]
)

agent.invoke({"messages": "Run the project's checks"})
for message in agent.invoke({"messages": "Fix the cart total"})["messages"]:
    print(message.text)
