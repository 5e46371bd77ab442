"""The plans on offer, and changing between them."""

from billing.periods import unused_share

PRICES = {"free": 0, "team": 1200, "business": 4800}


def change_plan(account, plan, day):
    """Upgrade or downgrade an account. Returns the cents to charge now."""
    if plan not in PRICES:
        raise ValueError(f"no plan named {plan}")
    difference = PRICES[plan] - PRICES[account.plan]
    account.plan = plan
    return round(difference * unused_share(account.renews_on, day))


def is_upgrade(account, plan):
    return PRICES[plan] > PRICES[account.plan]
