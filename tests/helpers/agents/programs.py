"""How each agent program is started against the scripted model, and what its tools are called."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from scripted_model import Call

QUESTION = {"question": "Which currency do we charge in?", "header": "Currency"}
OPTIONS = [{"label": label, "description": label} for label in ("Euro", "Dollar")]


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
            # Without someone to ask, it has no question tool. This tool's reply counts as a refusal.
            "--permission-prompt-tool",
            "mcp__decided__features_list",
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

    def ask(self):
        return Call("AskUserQuestion", {"questions": [QUESTION | {"options": OPTIONS, "multiSelect": False}]})


class ClaudeWithPlugin(Claude):
    """Installs this repository's plugin first, as a user would."""

    def command(self, program, url):
        command, environment = super().command(program, url)
        source = Path.home() / "decided"
        for name in (".claude-plugin", "hooks", "skills"):
            shutil.copytree(Path(__file__).parents[3] / name, source / name)
        for step in (["validate", source], ["marketplace", "add", source], ["install", "decided@decided"]):
            subprocess.run([program, "plugin", *step], env=os.environ | environment, check=True)
        allowed = ["Write", "mcp__decided", "mcp__plugin_decided_decided"]
        return [
            *command[:2],
            "--output-format",
            "stream-json",
            "--verbose",
            "--allowedTools",
            *allowed,
        ], environment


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

    def ask(self):
        return Call("request_user_input", {"questions": [QUESTION | {"id": "currency", "options": OPTIONS}]})


class Gemini:
    def command(self, program, url):
        (home := Path.home() / ".gemini").mkdir(exist_ok=True)
        security = {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}}
        (home / "settings.json").write_text(json.dumps({"security": security}))
        environment = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "scripted"}
        return [program, "--yolo", "--model", "gemini-2.5-pro", "--prompt", "Go on."], environment

    def load_skill(self, name, context):
        assert name in context
        return Call("activate_skill", {"name": name})

    def shell(self, command):
        return Call("run_shell_command", {"command": command})

    def write(self, path, text):
        return Call("write_file", {"file_path": str(Path(path).absolute()), "content": text})

    def mcp(self, tool, arguments):
        return Call(f"mcp_decided_{tool}", arguments)


class OpenCode:
    def command(self, program, url):
        provider = {"anthropic": {"options": {"baseURL": f"{url}/v1", "apiKey": "scripted"}}}
        settings = {"provider": provider, "model": "anthropic/claude-sonnet-4-5", "permission": "allow"}
        environment = {
            "OPENCODE_CONFIG_CONTENT": json.dumps(settings),
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
        }
        return [program, "run"], environment

    def load_skill(self, name, context):
        assert name in context
        return Call("skill", {"name": name})

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run"})

    def write(self, path, text):
        return Call("write", {"filePath": str(Path(path).absolute()), "content": text})

    def mcp(self, tool, arguments):
        return Call(f"decided_{tool}", arguments)


class Copilot:
    def command(self, program, url):
        provider = {"TYPE": "anthropic", "BASE_URL": url, "API_KEY": "scripted"}
        environment = {f"COPILOT_PROVIDER_{name}": value for name, value in provider.items()}
        environment |= {
            "COPILOT_MODEL": "claude-sonnet-4.5",
            "COPILOT_OFFLINE": "true",
            "COPILOT_ALLOW_ALL": "true",
        }
        return [program, "--allow-all", "--prompt", "Go on."], environment

    def load_skill(self, name, context):
        assert name in context
        return Call("skill", {"skill": name})

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run"})

    def write(self, path, text):
        return Call("create", {"path": str(Path(path).absolute()), "file_text": text})

    def mcp(self, tool, arguments):
        return Call(f"decided-{tool}", arguments)

    def ask(self):
        return Call("ask_user", {"question": QUESTION["question"]})


AGENTS = {
    "claude": Claude,
    "plugin": ClaudeWithPlugin,
    "codex": Codex,
    "gemini": Gemini,
    "opencode": OpenCode,
    "copilot": Copilot,
}
