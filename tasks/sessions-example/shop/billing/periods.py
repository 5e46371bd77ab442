"""Billing periods."""

from settings import DAYS_IN_PERIOD


def unused_share(renews_on, day):
    left = (renews_on - day).days
    return left / DAYS_IN_PERIOD
