"""Writes amounts of money, which the ledger keeps in whole cents."""

from __future__ import annotations

from decimal import Decimal

SYMBOLS = {"USD": "$", "GBP": "£", "EUR": "€"}


def decimal(cents: int) -> Decimal:
    """Turn cents into an exact amount with two places."""
    return Decimal(cents).scaleb(-2)


def money(cents: int, currency: str | None) -> str:
    """Write an amount for people to read."""
    if currency in SYMBOLS:
        return f"{SYMBOLS[currency]}{decimal(cents):,}"
    return f"{decimal(cents):,} {currency or ''}".rstrip()
