"""The e-mails that an account is sent."""

from settings import SENDER, TRIAL_DAYS


def welcome_email(account):
    body = f"Welcome, {account.name}. Your trial lasts {TRIAL_DAYS} days."
    return {"from": SENDER, "to": account.email, "body": body}
