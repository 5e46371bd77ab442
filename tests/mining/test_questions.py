import re
from pathlib import Path

from support import SHOP_FILES, cli

MENTION = {"shop/banner.py": "# Unlike sales_tax, this is free.\n"}


def gold_by_symbol(rows):
    return {re.search(r"`(\w+)`", row["problem_statement"])[1]: row["gold_files"] for row in rows}


def test_symbol_uses_are_kept_only_where_graph_and_text_agree(repo, mine):
    repo.commit({"shop/api.py": "from shop.money import round_cents\n", "tests/test_m.py": "round_cents\n"})
    account, rows = mine(repo, "--kind", "symbol-use")
    users = {"round_cents": ["shop/api.py", "shop/tax.py"], "sales_tax": ["shop/cart.py"]}
    assert (gold_by_symbol(rows), account["disagreement"]) == (users, 0)
    repo.commit(MENTION)
    account, rows = mine(repo, "--kind", "symbol-use")
    assert (list(gold_by_symbol(rows)), account["disagreement"]) == (["round_cents"], 0.5)


def test_the_gate_on_disagreement(repo):
    repo.commit(MENTION)
    cli(
        "mine", "--repo", repo.path, "--kind", "symbol-use", "--max-disagreement", 0.4, "--out", "t", status=3
    )
    assert not Path("t").exists()


def test_removed_code_asks_for_its_last_holder_in_todays_snapshot(repo, mine):
    coupon, gift = "def old_coupon():\n    pass\n", "def gift_wrap():\n    pass\n"
    tax, money = SHOP_FILES["shop/tax.py"], SHOP_FILES["shop/money.py"]
    repo.commit({"shop/tax.py": tax + coupon, "shop/gift.py": gift})
    repo.commit({"shop/tax.py": tax, "shop/money.py": money + coupon}, "Move it")
    removal = repo.commit({"shop/money.py": money}, "Remove it")
    repo.commit({"shop/gift.py": None}, "Remove a whole file")
    head = repo.commit(
        {"shop/money.py": "from elsewhere import round_cents\n"}, "Remove a name that lives on"
    )
    account, [row] = mine(repo, "--kind", "removed-code")
    assert gold_by_symbol([row]) == {"old_coupon": ["shop/money.py"]}
    assert (row["base_commit"], row["fix_commit"], row["tags"]) == (head, removal, ["removed-code"])
    assert account["kinds"]["removed-code"]["dropped"] == {"its file is gone too": 1}
