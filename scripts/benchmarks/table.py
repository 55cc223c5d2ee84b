"""The cells of one line of the table."""

RATE, TIME, MEMORY = "{:,.0f} steps/s", "{:,.0f} ms", "{:,.0f} MB"


def beside(what, unit, ours, baseline, name, at_least=None, at_most=None):
    ratio = ours / baseline
    target = f"≥ {at_least:g}×" if at_least else f"≤ {at_most:g}×" if at_most else ""
    met = ratio >= at_least if at_least else ratio <= at_most if at_most else None
    verdict = {True: "yes", False: "**no**", None: ""}[met]
    return what, unit.format(ours), f"{name}: {unit.format(baseline)}", f"{ratio:.2f}×", target, verdict


def under(what, unit, ours, limit):
    return what, unit.format(ours), "", "", "≤ " + unit.format(limit), "yes" if ours <= limit else "**no**"
