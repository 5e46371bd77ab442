"""A reply of our own tools counts the same in an outside agent's log as in our own loop."""

from dataclasses import replace

import pytest
from agent_support import tools_on

from searchbench.sightings.lines import merge_ranges
from searchbench.sightings.observer import Observer
from searchbench.sightings.workspace import Workspace

from support import SHOP_FILES, index_of

FILES = SHOP_FILES | {"setup.py": "from shop.tax import sales_tax\n\nsales_tax(1, 2)\n"}
# The tool's name and the wrapping of its reply in Claude Code, Codex, Gemini CLI and opencode.
HARNESSES = {
    "mcp__searchbench__{}": "{}",
    "mcp__code__{}": "Wall time: 0.1 seconds\nOutput:\n{}",
    "mcp_searchbench_{}": "<untrusted_context>\n{}\n</untrusted_context>",
    "searchbench_{}": "{}",
}


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("locate", {"query": "The total of a cart is a cent too low, as tax is rounded down"}),
        ("locate", {"query": "The total of a cart is a cent too low, as tax is rounded down", "code": True}),
        ("locate", {"query": "sales_tax"}),
        ("expand", {"node": "shop/tax.py:sales_tax"}),
        ("read", {"path": "shop/cart.py:Cart.total", "also": ["setup.py", "shop/cart.py:1-2"]}),
        ("read", {"path": "shop/absent.py", "also": ["shop/tax.py"]}),
        ("outline", {"path": "shop/cart.py"}),
        ("outline", {"path": "shop"}),
    ],
)
def test_each_harness_gives_the_sightings_of_our_own_loop(tool, arguments):
    index = index_of(FILES)
    with tools_on(index, "locate") as run:
        result = run(tool, **arguments)
    own = {replace(seen, lines=merge_ranges(seen.lines)) for seen in result.sightings}
    assert own and all(seen.tokens for seen in own)
    for name, wrapped in HARNESSES.items():
        observer = Observer(Workspace("/work/shop", index.snapshot))
        outside = observer.sightings(name.format(tool), arguments, wrapped.format(result.text))
        assert set(outside) == own, result.text
