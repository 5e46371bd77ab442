"""Settings that every part of the shop reads."""

CURRENCY = "EUR"
DAYS_IN_PERIOD = 30
TRIAL_DAYS = 14
SENDER = "billing@example.com"
