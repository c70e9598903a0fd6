"""The two interviews, as MCP prompts."""

from mcp import MCPError, types

from decided.agents import templates

_INTERVIEWS = {flow.value: skill for skill, flow in templates.INTERVIEWS.items()}


async def list_prompts(context: object, page: object) -> types.ListPromptsResult:
    feature = types.PromptArgument(name="feature", description="The feature, in a few words.", required=False)
    return types.ListPromptsResult(
        prompts=[
            types.Prompt(name=flow, description=_interview(flow)[0], arguments=[feature])
            for flow in _INTERVIEWS
        ]
    )


async def get_prompt(context: object, asked: types.GetPromptRequestParams) -> types.GetPromptResult:
    if asked.name not in _INTERVIEWS:
        raise MCPError(
            types.INVALID_PARAMS, f"There is no such prompt. These exist: {', '.join(_INTERVIEWS)}."
        )
    description, text = _interview(asked.name)
    text += (
        "\nWithout a shell, use the tools `mission_new`, `recall`, `batch` and `verify` for those commands.\n"
    )
    if feature := (asked.arguments or {}).get("feature"):
        text += f"\nThe feature: {feature}\n"
    message = types.PromptMessage(role="user", content=types.TextContent(type="text", text=text))
    return types.GetPromptResult(description=description, messages=[message])


def _interview(flow: str) -> tuple[str, str]:
    """A skill's description and its text."""
    _, front, text = templates.skills()[_INTERVIEWS[flow]].split("---\n", 2)
    return front.partition("description: ")[2].strip(), text.lstrip()
