"""Command lines for well-known agents. Each has the prompt on stdin, unless it names a placeholder."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Preset:
    command: str
    goal: str = "locate"
    env: dict[str, str] = field(default_factory=dict)


PRESETS = {
    # The web holds the fix, and the user's own MCP servers would join the comparison unseen.
    "claude": Preset(
        "claude -p --output-format stream-json --verbose --permission-mode acceptEdits "
        "--disallowedTools WebFetch,WebSearch --strict-mcp-config"
    ),
    "codex": Preset("codex exec --json --sandbox workspace-write --skip-git-repo-check --ephemeral"),
    # Its own template asks for a fix. The variable skips the questions of its first start.
    "mini-swe-agent": Preset(
        "mini --yolo --exit-immediately --output {trajectory} --task {prompt}",
        goal="fix",
        env={"MSWEA_CONFIGURED": "true"},
    ),
}
