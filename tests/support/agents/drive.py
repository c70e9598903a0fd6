"""Takes a real agent program through a script: drive.py claude|codex PROGRAM skills|recall|mining.

Run it in the repository, with an empty environment, in a network namespace of its own. The script learns
its commands from the skill's text as the agent delivers it.
"""

import json
import os
import re
import socket
import subprocess
import sys
import textwrap
import time
from pathlib import Path

from scripted_model import Call, last_output, serving, strings

ANSWER = 'Adyen, it\'s "cheap" at $(1) & `fees`'


class Claude:
    def command(self, program, url):
        allowed = [
            "--allowedTools",
            "Skill",
            "Write",
            "Bash(decided:*)",
            "mcp__decided",
            "--permission-mode",
            "default",
        ]
        environment = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "scripted"}
        return [program, "-p", *allowed], environment | {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}

    def load_skill(self, name, context):
        assert f"{name}: Interview the user" in context
        return Call("Skill", {"skill": name})

    def shell(self, command):
        return Call("Bash", {"command": command})

    def write(self, path, text):
        return Call("Write", {"file_path": str(Path(path).absolute()), "content": text})

    def mcp(self, tool, arguments):
        return Call(f"mcp__decided__{tool}", arguments)

    def structured(self, value):
        return Call("StructuredOutput", value)


class Codex:
    def command(self, program, url):
        home = Path.home() / ".codex"
        home.mkdir(exist_ok=True)
        provider = (
            f'[model_providers.scripted]\nname = "scripted"\nbase_url = "{url}/v1"\nwire_api = "responses"\n'
        )
        # Codex offers its patch tool only under the name of a model that it knows.
        (home / "config.toml").write_text(f'model = "gpt-5.5"\nmodel_provider = "scripted"\n{provider}')
        # These flags stand for the user's approval of the hooks and the server that `init` has just written.
        return [
            program,
            "exec",
            "--sandbox",
            "workspace-write",
            "--trust",
            "--dangerously-bypass-hook-trust",
            "-",
        ], {}

    def load_skill(self, name, context):
        assert f"{name}/SKILL.md" in context
        return self.shell(f"cat .agents/skills/{name}/SKILL.md")

    def shell(self, command):
        return Call("exec_command", {"cmd": command, "login": False})

    def write(self, path, text):
        added = "".join(f"+{line}\n" for line in text.splitlines())
        return Call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch\n")

    def mcp(self, tool, arguments):
        return Call(tool, arguments, namespace="mcp__decided")

    def structured(self, value):
        return json.dumps(value)


def interview(agent, request, flow, document):
    context = "\n".join(strings(request))
    assert "This repository keeps its decisions with `decided`" in context
    request = yield agent.load_skill(f"decided-{flow}", context)
    skill = next(text for text in reversed(strings(request)) if f"--flow {flow}" in text)
    blocks = [textwrap.dedent(block) for block in re.findall(r"(?ms)^ *```sh\n(.*?)^ *```", skill)]

    def run(verb, *replacements):
        nonlocal request
        [command] = [
            block for block in blocks if f" {verb} " in block.partition("<<")[0].split("decided", 1)[1]
        ]
        for old, new in replacements:
            command = command.replace(old, new)
        request = yield agent.shell(command)
        printed = re.search(r'(?m)^\{".*', last_output(request))
        assert printed, last_output(request)
        return json.loads(printed[0])

    folder = (yield from run("mission new"))["path"]
    answered = yield from run("open")
    yield from run("resolve", (" ID ", f" {answered['decision_id']} "), ("Stripe", ANSWER))
    assert (yield from run("open"))["details"]["final_answer"] == ANSWER
    for topic, verb in (("fees", "defer"), ("tips", "cancel")):
        asked = yield from run("open", ("provider", topic))
        closed = yield from run(verb, (" ID ", f" {asked['decision_id']} "))
        if verb == "defer":
            assert (yield from run("verify"))["status"] == "drift"
            yield agent.write(f"{folder}/{document}", f"# Checkout\n\nFees: {closed['marker']}\n")
    assert (yield from run("verify"))["status"] == "clean"
    return request


def recall(agent):
    """The ledger holds "Store amounts in cents", about the file money.py."""
    request = yield
    assert "# Decisions in this repository" in "\n".join(strings(request))
    request = yield agent.write("money.py", "CENTS = 100\n")
    assert 'Decisions about "money.py"' in "\n".join(strings(request)), last_output(request)
    request = yield agent.mcp("why", {"path": "money.py"})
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
    agent = {"claude": Claude, "codex": Codex}[name]()
    with serving({"skills": skills, "recall": recall, "mining": mining}[script](agent)) as url:
        command, environment = agent.command(program, url)
        environment |= {"DECIDED_MODEL_BACKEND": name, "PATH": f"{Path(program).parent}:{os.environ['PATH']}"}
        prompt = "Specify and then plan the checkout feature."
        subprocess.run(
            command, input=prompt, text=True, env=os.environ | environment, timeout=240, check=True
        )
        if script == "mining":
            capture_until_found(os.environ | environment)


def capture_until_found(environment):
    """A hook's own capture may be asking the model already."""
    for _ in range(20):
        subprocess.run(["decided", "capture"], env=environment, check=True)
        if b"Cents" in subprocess.check_output(["decided", "inbox"]):
            return
        time.sleep(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
