"""Starts well-known coding agents so that a run depends on the round, and not on the user's own set-up.

From the user's settings each takes only the sign-in, the provider and the model, unless the round asks.
"""

import json
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomli_w

from searchbench.core.agent_homes import claude_home, codex_home, gemini_home, opencode_config, opencode_data
from searchbench.core.errors import InputError
from searchbench.inputs.lenient_json import not_json, parse_jsonc
from searchbench.inputs.settings import Table, read_table
from searchbench.inputs.text import read_text
from searchbench.tools.mcp.config import ServerConfig

_SERVER_START_SECONDS = 120
_CLAUDE_PROVIDER_VARIABLE = re.compile(r"ANTHROPIC_|CLAUDE_CODE_(USE|SKIP|OAUTH)_|AWS_|CLOUD_ML_|\w+_PROXY$")


@dataclass(frozen=True)
class Setup:
    """What a round asks of an agent. `folder` is empty, and the servers' placeholders are filled."""

    folder: Path
    servers: Sequence[ServerConfig] = ()
    web: bool = False
    user_settings: bool = False


@dataclass(frozen=True)
class Launch:
    """The words and variables that one run adds to its command, and where the agent saves its logs."""

    words: Sequence[str] = ()
    env: dict[str, str] = field(default_factory=dict)
    logs: Sequence[Path] = ()


@dataclass(frozen=True)
class Preset:
    """The prompt comes on stdin, unless the command has a placeholder for it."""

    command: str
    prepare: Callable[[Setup], Launch] | None = None
    goal: str = "locate"
    env: dict[str, str] = field(default_factory=dict)


def _claude(setup: Setup) -> Launch:
    """Use flags and not a new home, as on macOS the sign-in belongs to the home's path."""
    words = ["--no-session-persistence", "--forward-subagent-text"]
    # A subagent in the background would outlive the answer.
    env = {"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1"}
    if not setup.user_settings:
        users = _read(claude_home() / "settings.json")
        kept = _kept(users, setup, "model", "apiKeyHelper", "awsAuthRefresh", "awsCredentialExport")
        env |= {k: str(v) for k, v in users.table("env").values.items() if _CLAUDE_PROVIDER_VARIABLE.match(k)}
        settings = _write(setup.folder / "settings.json", kept)
        words += ["--setting-sources", "project", "--strict-mcp-config", "--settings", settings]
    if setup.servers:
        servers = {server.name: _usual_entry(server) for server in setup.servers}
        words += ["--mcp-config", _write(setup.folder / "mcp.json", {"mcpServers": servers})]
        words += ["--allowedTools", ",".join(f"mcp__{name}" for name in servers)]
        env["MCP_TIMEOUT"] = str(_SERVER_START_SECONDS * 1000)
    # The last option takes no list, so that it cannot swallow the user's own words.
    words += ["--allowedTools" if setup.web else "--disallowedTools", "WebFetch,WebSearch", "--no-chrome"]
    return Launch(words, env)


def _codex(setup: Setup) -> Launch:
    """Give Codex a new home, where it saves a rollout for the run and one for each subagent."""
    users, home = codex_home(), setup.folder / "codex"
    provider = ("model", "model_provider", "model_providers", "openai_base_url", "chatgpt_base_url")
    config = _kept(_read(users / "config.toml"), setup, *provider)
    config["web_search"] = "live" if setup.web else "disabled"
    if not setup.user_settings:
        # These come with the user's account, and can reach the repository's host.
        config["features"] = {"apps": False, "plugins": False}
    for server in setup.servers:
        entry = _usual_entry(server, headers="http_headers")
        del entry["type"]
        # Codex does not wait for an optional server, and cancels a call that nobody approves.
        waiting = {"required": True, "startup_timeout_sec": _SERVER_START_SECONDS}
        approved = {"default_tools_approval_mode": "approve"}
        config.setdefault("mcp_servers", {})[server.name] = entry | waiting | approved
    _write(home / "config.toml", config)
    _link(users, home, "auth.json", ".env", *(each.name for each in users.glob("*.config.toml")))
    if setup.user_settings:
        _link(users, home, "AGENTS.md", "AGENTS.override.md", "agents", "plugins", "rules", "skills")
    # Codex makes no helper programs for a home inside the temporary folder.
    (temporary := setup.folder / "tmp").mkdir()
    return Launch(env={"CODEX_HOME": str(home), "TMPDIR": str(temporary)}, logs=[home / "sessions"])


def _gemini(setup: Setup) -> Launch:
    """Give Gemini CLI a new home. Its saved chats hold what its stream lacks: tool output and subagents."""
    users, home = gemini_home(), setup.folder / ".gemini"
    settings = _kept(_read(users / "settings.json"), setup, "security", "model")
    if os.environ.get("GEMINI_API_KEY") and not os.environ.get("GOOGLE_GENAI_USE_VERTEXAI"):
        # With a custom address, it does not choose this by itself.
        settings.setdefault("security", {}).setdefault("auth", {}).setdefault(
            "selectedType", "gemini-api-key"
        )
    web_tools = settings.setdefault("tools", {}).setdefault("allowed" if setup.web else "exclude", [])
    web_tools += ["google_web_search", "web_fetch"]
    for server in setup.servers:
        settings.setdefault("mcpServers", {})[server.name] = _usual_entry(server) | {"trust": True}
    _write(home / "settings.json", settings)
    _link(users, home, "oauth_creds.json", "google_accounts.json", "gemini-credentials.json", ".env")
    if setup.user_settings:
        _link(users, home, "GEMINI.md", "agents", "extensions", "policies", "skills")
    return Launch(env={"GEMINI_CLI_HOME": str(setup.folder)}, logs=[home / "tmp"])


def _opencode(setup: Setup) -> Launch:
    """Give opencode a new database, which holds the subagents that its stream lacks."""
    web = "allow" if setup.web else "deny"
    config: dict[str, Any] = {"share": "disabled", "snapshot": False, "autoupdate": False, "mcp": {}}
    config["permission"] = {"webfetch": web, "websearch": web}
    for server in setup.servers:
        entry = (
            {"type": "remote", "url": server.url, "headers": server.headers}
            if server.url
            else {"type": "local", "command": _in_its_folder(server), "environment": server.env}
        )
        config["mcp"][server.name] = entry | {"timeout": _SERVER_START_SECONDS * 1000}
    database = setup.folder / "opencode.db"
    env = {"OPENCODE_DB": str(database)}
    if not setup.user_settings:
        for name in ("opencode.json", "opencode.jsonc"):
            users = _read(opencode_config() / name)
            config |= _kept(users, setup, "provider", "model", "small_model")
        switches = ("OPENCODE_PURE", "OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_EXTERNAL_SKILLS")
        env |= dict.fromkeys(switches, "1") | {"XDG_CONFIG_HOME": str(setup.folder)}
    return Launch(env=env | {"OPENCODE_CONFIG_CONTENT": json.dumps(config)}, logs=[database])


PRESETS = {
    "claude": Preset(
        "claude -p --output-format stream-json --verbose --permission-mode acceptEdits", _claude
    ),
    "codex": Preset("codex exec --json --sandbox workspace-write --skip-git-repo-check", _codex),
    "gemini": Preset("gemini --output-format stream-json --approval-mode auto_edit --skip-trust", _gemini),
    # With no title, it pays a model for one, and logs that nowhere.
    "opencode": Preset("opencode run --format json --title SearchBench", _opencode),
    # Its own template asks for a fix. The variable skips the questions of its first start.
    "mini-swe-agent": Preset(
        "mini --yolo --exit-immediately --output {trajectory} --task {prompt}",
        goal="fix",
        env={"MSWEA_CONFIGURED": "true"},
    ),
}


def users_paths(user_settings: bool) -> list[Path]:
    """List what a sandbox hides of the user's agents: past sessions, which may hold the fix, and skills."""
    history = {
        claude_home(): ("projects", "file-history", "history.jsonl"),
        codex_home(): ("sessions", "archived_sessions", "memories", "history.jsonl", "*.sqlite*"),
        gemini_home(): ("tmp", "history"),
        opencode_data(): ("*.db*", "storage", "snapshot", "tool-output"),
    }
    found = [path for home, names in history.items() for name in names for path in home.glob(name)]
    return found if user_settings else [*found, Path.home() / ".agents"]


def _read(path: Path) -> Table:
    if not path.is_file():
        return Table({})
    if path.suffix == ".toml":
        return read_table(path)
    try:
        settings = parse_jsonc(read_text(path).strip() or "{}")
    except ValueError as error:
        raise InputError(not_json(path, error)) from error
    return Table(settings if isinstance(settings, dict) else {}, path, parse=parse_jsonc)


def _kept(users: Table, setup: Setup, *keys: str) -> dict[str, Any]:
    return {key: value for key, value in users.values.items() if setup.user_settings or key in keys}


def _write(path: Path, settings: dict[str, Any]) -> str:
    path.parent.mkdir(exist_ok=True)
    path.write_bytes((tomli_w.dumps if path.suffix == ".toml" else json.dumps)(settings).encode())
    return str(path)


def _link(users: Path, home: Path, *names: str) -> None:
    """Link and do not copy, so that a renewed sign-in reaches the user's own file."""
    for name in names:
        if (users / name).exists():
            (home / name).symlink_to(users / name)


def _usual_entry(server: ServerConfig, headers: str = "headers") -> dict[str, object]:
    if server.url:
        return {"type": "sse" if server.is_sse else "http", "url": server.url, headers: server.headers}
    program, *arguments = _in_its_folder(server)
    return {"type": "stdio", "command": program, "args": arguments, "env": server.env}


def _in_its_folder(server: ServerConfig) -> list[str]:
    """Not every agent has a setting for a server's working folder."""
    return [*(("sh", "-c", 'cd "$0" && exec "$@"', server.cwd) if server.cwd else ()), *server.command]
