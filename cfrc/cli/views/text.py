"""Numbers as the views write them."""

UNKNOWN = "-"


def percent(fraction: float | None) -> str:
    """A fraction that is not quite 0 never reads as 0."""
    if fraction is None:
        return UNKNOWN
    return "<0.1%" if 0 < fraction < 0.0005 else f"{fraction:.1%}"


def rarity(probability: float) -> str:
    return f"{100 * probability:.3g}%"


def number(value: float | None, style: str = ".6g") -> str:
    return UNKNOWN if value is None else format(value, f"z{style}")
