"""`serve`, driven by the official MCP client."""

import asyncio
import os
import sys

import pytest
from mcp import Client, StdioServerParameters

from searchbench.core.tokens import count_tokens
from searchbench.inputs.settings import Table
from searchbench.tools.mcp.serving import LiveTools
from searchbench.tools.sets import read_tool_sets

from support import PROJECT, cli, write_files


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_client_locates_and_sees_edits(shop, mode):
    shop.repo.git("checkout", "-q", shop.base)
    arguments = ["-m", "searchbench", "serve", "--repo", str(shop.repo.path), "--policy", "bm25"]
    environment = {"SEARCHBENCH_CACHE": os.environ["SEARCHBENCH_CACHE"], "PYTHONPATH": str(PROJECT)}

    async def session():
        server = StdioServerParameters(command=sys.executable, args=arguments, env=environment)
        async with Client(server, mode=mode) as client:

            async def text(tool, **given):
                return (await client.call_tool(tool, given)).content[0].text

            tools = (await client.list_tools()).tools
            assert [tool.name for tool in tools] == ["locate", "expand", "outline", "read"]
            assert sum(count_tokens(t.model_dump_json(by_alias=True, exclude_none=True)) for t in tools) < 600
            assert all(tool.annotations.read_only_hint for tool in tools)
            assert (
                tools[0].meta == {"anthropic/alwaysLoad": True} and "call locate first" in client.instructions
            )
            found = await text("locate", query="parcel_weight gives a count and not grams")
            assert found.startswith("shop/\n  shipping.py") and "len(cart.items)" in found
            assert "Uses:\nshop/money.py:round_cents" in await text("expand", node="shop/tax.py:sales_tax")
            write_files(
                shop.repo.path, {"shop/coupon.py": "def redeem_coupon():\n    pass\n", "shop/tax.py": None}
            )
            assert "  coupon.py  redeem_coupon" in await text("locate", query="redeem_coupon")
            assert (await client.call_tool("read", {"path": "shop/tax.py"})).is_error
            assert "missing argument: path" in await text("outline")

    asyncio.run(session())


def live(path, revision=None):
    return LiveTools(read_tool_sets(Table({"tools": ["locate"]})), path, revision)


def test_an_edit_that_keeps_size_and_date_is_seen_unless_a_revision_is_pinned(shop):
    file = shop.repo.path / "shop/banner.py"
    following, pinned = live(shop.repo.path), live(shop.repo.path, "HEAD")
    assert "Welcome" in following.call("read", {"path": str(file)}).text
    before = file.stat()
    file.write_text(file.read_text().replace("Welcome", "Goodbye"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "Goodbye" in following.call("read", {"path": "shop/banner.py"}).text
    assert "Welcome" in pinned.call("read", {"path": "shop/banner.py"}).text
    pinned.close()


def test_nothing_outside_the_repository_or_ignored_is_read(shop, tmp_path):
    write_files(tmp_path, {"outside/private.py": "PRIVATE = 1\n"})
    write_files(shop.repo.path, {".gitignore": ".env\n", ".env": "PRIVATE = 1\n"})
    (shop.repo.path / "link.py").symlink_to(tmp_path / "outside/private.py")
    (shop.repo.path / "linked").symlink_to(tmp_path / "outside")
    tools = live(shop.repo.path)
    outside = str(tmp_path / "outside/private.py")
    for path in (
        "../outside/private.py",
        outside,
        "link.py",
        "linked/private.py",
        ".env",
        ".git/config",
        "..",
    ):
        for tool, argument in (("read", "path"), ("outline", "path"), ("expand", "node")):
            assert tools.call(tool, {argument: path}).is_error
    assert "PRIVATE =" not in tools.call("locate", {"query": "PRIVATE"}).text


def test_tools_that_can_write_are_not_marked_read_only(shop):
    sets = read_tool_sets(Table({"tools": ["memory", "remember", {"use": "bash", "sandbox": False}]}))
    tools = LiveTools(sets, shop.repo.path, None)
    assert [name for name, tool in tools.tools.items() if tool.is_read_only] == ["recall"]
    tools.close()


def test_bad_flags_fail_at_once(shop):
    assert "no such folder" in cli("serve", "--repo", "absent", status=2).output
    assert "unknown tool set" in cli("serve", "--tools", "locate,grpe", status=2).output
