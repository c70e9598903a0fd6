"""Takes a real agent program through a script: drive.py AGENT PROGRAM SCRIPT.

Run it in the repository, with an empty environment, in a network namespace of its own. The script learns
its commands from the skill's text as the agent delivers it.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import textwrap
import time
from pathlib import Path

from programs import AGENTS
from scripted_model import Call, last_output, serving, strings

from decided.core.model_call import Request
from decided.harnesses.codex import CODEX

ANSWER = 'Adyen, it\'s "cheap" at $(1) & `fees`'


def interview(agent, request, flow, document):
    assert "This repository keeps its decisions with `decided`" in said(request)
    request = yield agent.load_skill(f"decided-{flow}", said(request))
    skill = next(text for text in reversed(strings(request)) if f"{flow}.payments" in text)
    start, opening, closing, verify = map(textwrap.dedent, re.findall(r"(?ms)^ *```sh\n(.*?)^ *```", skill))

    def run(command):
        nonlocal request
        calls = re.search(r"(?ms)^\[.*\]$", command)
        if calls and isinstance(agent, AGENTS["claude"]):  # It asks permission for JSON in a here-document.
            request = yield agent.mcp(
                "batch", {"calls": json.loads(calls[0]), "mission": "checkout", "brief": True}
            )
        else:
            request = yield agent.shell(command)
        printed = re.search(r'\{".*\}', last_output(request))
        assert printed, last_output(request)
        return json.loads(printed[0])

    folder = (yield from run(start))["path"]
    for number, opened in enumerate((yield from run(opening))["results"], 1):
        closing = closing.replace(f"ID{number}", opened["decision_id"])
    _, deferred, _, last = (yield from run(closing.replace('"Stripe"', json.dumps(ANSWER))))["results"]
    assert (yield from run(opening))["results"][0]["details"]["final_answer"] == ANSWER
    yield from run(f"decided cancel {last['decision_id']} --rationale No --json")
    assert (yield from run(verify))["status"] == "drift"
    yield agent.write(f"{folder}/{document}", f"# Checkout\n\nFees: {deferred['marker']}\n")
    assert (yield from run(verify))["status"] == "clean"
    return request


def said(request):
    return "\n".join(strings(request))


def question(agent):
    """The ledger has the answer "Euro"."""
    yield
    request = yield agent.ask()
    assert "has been answered" in last_output(request), last_output(request)
    request = yield agent.ask()
    assert "has been answered" not in last_output(request)
    yield "Done."


def kitty(agent):
    """A Spec Kitty project, in which its program is not installed."""
    yield
    command = "spec-kitty agent decision open --flow plan --slot-key a --input-key a --question A"
    request = yield agent.shell(command)
    if "in place of `spec-kitty`" in last_output(request):
        request = yield agent.shell(command.replace("spec-kitty", "decided"))
    assert "decision_open_v2" in last_output(request), last_output(request)
    yield "Done."


def recall(agent):
    """The ledger holds "Store amounts in cents", about the file money.py."""
    request = yield
    assert said(request).count("# Decisions in this repository") == 1
    request = yield agent.write("money.py", "CENTS = 100\n")
    assert said(request).count("Decisions about ") == 1, last_output(request)
    request = yield agent.mcp("why", {"path": "money.py"})
    assert "Store amounts in cents" in last_output(request), last_output(request)
    yield "Done."


def plugin(agent):
    """As `recall`, through the plugin. Each thing is said once, and nothing if the program is missing."""
    times = int(shutil.which("decided") is not None)
    request = yield
    assert said(request).count("# Decisions in this repository") == times
    assert "decided:decided-specify" in said(request)
    request = yield agent.write("money.py", "CENTS = 100\n")
    assert said(request).count("Decisions about ") == times, last_output(request)
    tools = list(set(re.findall(r"mcp__\w+__why\b", json.dumps(request))))
    assert len(tools) == times, tools
    if tools:
        request = yield Call(tools[0], {"path": "money.py"})
        assert "Store amounts in cents" in last_output(request), last_output(request)
    yield "Done."


def mining(agent):
    """A turn's end starts a capture, which has this same program find the turn's decision."""
    request = yield
    request = yield "I will store amounts in cents, not floats."
    while "The conversation:" not in "\n".join(strings(request)):
        request = yield "OK"
    [text] = [text for text in strings(request) if "The conversation:" in text]
    assert "<" not in text.partition("The conversation:")[2], text
    offered = {tool.get("name") for tool in request.get("tools", [])}
    assert offered.isdisjoint({"Bash", "Read", "Edit", "exec_command", "shell"}), offered
    decision = dict.fromkeys(("id", "rejected_alternative")) | dict.fromkeys(
        ("title", "summary", "rationale"), "Cents"
    )
    decision |= {"category": "data", "decided_by": "agent", "files": []}
    yield agent.structured(
        {"decisions": [decision | {"citations": [{"turn": 2, "quote": "amounts in cents"}]}]}
    )
    while True:
        yield "Done."


def own_call(agent):
    while True:
        yield agent.structured({"word": "Cents"})


def skills(agent):
    request = yield
    request = yield from interview(agent, request, "specify", "spec.md")
    yield from interview(agent, request, "plan", "plan.md")
    yield "Both are written."


def main(name, program, script):
    assert [
        interface for _, interface in socket.if_nameindex() if interface.startswith(("eth", "en", "wl"))
    ] == []
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    agent = AGENTS[name]()
    scripts = {each.__name__: each for each in (skills, recall, plugin, mining, question, kitty, own_call)}
    with serving(scripts[script](agent)) as url:
        command, environment = agent.command(program, url)
        environment |= {"DECIDED_MODEL_BACKEND": name, "PATH": f"{Path(program).parent}:{os.environ['PATH']}"}
        if script == "own_call":
            ask_codex_that_has_other_programs(os.environ | environment)
            return
        prompt = "Specify and then plan the checkout feature."
        subprocess.run(
            command, input=prompt, text=True, env=os.environ | environment, timeout=240, check=True
        )
        if script == "mining":
            capture_until_found(os.environ | environment)


def ask_codex_that_has_other_programs(environment):
    """Our call starts neither the user's `notify` program nor their MCP server. A plain call starts both."""
    settings, notified, served = (Path.home() / name for name in (".codex/config.toml", "notified", "served"))
    settings.write_text(
        f'notify = ["sh", "-c", "touch {notified}"]\n{settings.read_text()}'
        f'[mcp_servers.my-files]\ncommand = "sh"\nargs = ["-c", "touch {served}; exec decided mcp"]\n'
    )
    os.environ.update(environment)
    result = CODEX.ask_model(Request("Say a word.", "Now.", {"type": "object"}), None)
    assert result.value == {"word": "Cents"}, result
    time.sleep(1)
    assert (notified.exists(), served.exists()) == (False, False)
    subprocess.run(["codex", "exec", "-"], input=b"Say a word.", timeout=120, check=True)
    time.sleep(1)
    assert (notified.exists(), served.exists()) == (True, True)


def capture_until_found(environment):
    """A hook's own capture may be asking the model already."""
    for _ in range(20):
        subprocess.run(["decided", "capture"], env=environment, check=True)
        if b"Cents" in subprocess.check_output(["decided", "inbox"]):
            return
        time.sleep(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
