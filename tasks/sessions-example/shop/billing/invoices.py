"""Invoices and their lines."""

from billing.plans import change_plan
from settings import CURRENCY


def invoice_for_change(account, plan, day):
    """An upgrade is charged at once, and a downgrade gives a refund."""
    cents = change_plan(account, plan, day)
    label = "Upgrade" if cents >= 0 else "Refund"
    return [f"{label} to {plan}: {format_amount(cents)}"]


def format_amount(cents):
    return f"{cents / 100:.2f} {CURRENCY}"
