"""Secrets never reach a bundle. The keys here are made up, and put together so that no scanner finds them."""

import json

import pytest
from agent_support import text_of

from searchbench.bundles.bundle import open_bundle
from searchbench.sandbox.secrets import is_secret_name, value_masker, without_key_shapes

from support import cli, write_files

FILL = "aB3dE6gH9" * 10
SHAPES = [
    *(f"{prefix}{FILL[:48]}" for prefix in ("sk-", "sk-ant-api03-", "sk-proj-", "sk_live_", "xoxb-", "xai-")),
    *(f"{prefix}{FILL[:36]}" for prefix in ("ghp_", "ghs_", "glpat-", "hf_", "npm_")),
    f"github_pat_{FILL}",
    f"AIza{FILL[:35]}",
    "AKIA" + "AB12" * 4,
    f"eyJ{FILL[:20]}.eyJ{FILL[:30]}.{FILL[:40]}",
]
VALUE = 'made-up "pass\\word" é'


@pytest.mark.parametrize("key", SHAPES)
def test_a_well_known_key_is_masked(key):
    assert without_key_shapes(f'key="{key}"\n{key} ok') == 'key="[secret]"\n[secret] ok'


def test_only_the_secret_part_of_an_address_a_header_or_a_private_key_goes():
    assert without_key_shapes("postgres://app:hunter22@db/x") == "postgres://app:[secret]@db/x"
    assert without_key_shapes(f"Authorization: Bearer {FILL}") == "Authorization: Bearer [secret]"
    begin, end = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))
    assert without_key_shapes(f"{begin}\n{FILL}\n{FILL}\n{end}") == f"{begin}[secret]\n\n\n{end}"


@pytest.mark.parametrize(
    "code",
    [
        "disk-admin-settings-page-with-a-long-name task-" + FILL,
        "sk-learn is_hf_model_with_a_very_long_name_indeed_it_is",
        "http://localhost:8000/a@b https://${USER}:${PASSWORD}@host git@example.invalid:a/b",
        "Bearer authentication_is_required_here",
    ],
)
def test_ordinary_code_is_left_alone(code):
    assert without_key_shapes(code) == code


def test_which_variables_hold_secrets():
    secret = (
        "PGPASSWORD GH_PAT MYSQL_PWD DB_PASS NPMTOKEN AWS_SECRET_ACCESS_KEY x-api-key Authorization KEY_2"
    )
    assert all(map(is_secret_name, secret.split()))
    assert not any(map(is_secret_name, "PATH PWD OLDPWD SSH_AUTH_SOCK TOKENIZERS_PARALLELISM BYPASS".split()))
    mask = value_masker({"A_KEY": "hunter22", "B_KEY": "hunter22-and-more", "PGPASSWORD": "postgres"})
    assert mask("postgres hunter22 hunter22-and-more") == "postgres [A_KEY] [B_KEY]"


def test_a_plugins_events_and_exception_are_masked(shop, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", VALUE)
    source = (
        "import os\nfrom searchbench import *\nclass Leak:\n    def run(self, brief, index):\n"
        f"        said = os.environ['PGPASSWORD'] + ' ' + {SHAPES[0][:9]!r} + {SHAPES[0][9:]!r}\n"
        "        yield Step(1, 'ask', {'all': [{said: said}]}, said, reason=said)\n"
        "        raise RuntimeError(said)\n"
    )
    write_files(".", {"leak.py": source})
    printed = cli("run", *shop.flags, "--system", "leak.py:Leak", "--limit", 1, "--out", "b").output
    bundle = open_bundle("b")
    assert "RuntimeError: [PGPASSWORD] [secret]" in bundle.runs[0]["error"]
    assert not any(mark in text_of(bundle) + printed for mark in ("made-up", FILL[:20]))
    cli("verify", "b")


def test_an_imported_log_is_masked(monkeypatch):
    monkeypatch.setenv("GH_PAT", VALUE)
    function = {"name": "bash", "arguments": json.dumps({"command": f"curl -u {SHAPES[6]} x; env"})}
    messages = [
        {"role": "user", "content": f"Log in with {SHAPES[1]}"},
        {"role": "assistant", "tool_calls": [{"id": "c", "type": "function", "function": function}]},
        {"role": "tool", "tool_call_id": "c", "content": f"GH_PAT={VALUE}"},
    ]
    write_files(".", {"run.json": json.dumps(messages)})
    cli("import", "run.json", "--no-graph", "--out", "b")
    bundle = open_bundle("b")
    (step,) = bundle.traces(next(iter(bundle.tasks)))[0].steps
    assert (step.input["command"], step.output) == ("curl -u [secret] x; env", "GH_PAT=[GH_PAT]")
    assert FILL[:20] not in text_of(bundle)
