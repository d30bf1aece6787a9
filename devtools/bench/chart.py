"""Draws times as bars."""

from collections.abc import Mapping
from html import escape

ROW, LABELS, BARS, MARGIN = 26, 280, 400, 12


def bar_chart(title: str, seconds: Mapping[str, float]) -> str:
    """An SVG in which Dipper's bars stand out."""
    width, height = LABELS + BARS + 80, ROW * (len(seconds) + 1) + 2 * MARGIN
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" role="img" '
        'font-family="sans-serif" font-size="13" fill="#1f2328">',
        f"<title>{escape(title)}</title>",
        f'<rect width="{width}" height="{height}" rx="6" fill="#ffffff"/>',
        f'<text x="{MARGIN}" y="{MARGIN + 14}" font-weight="bold">{escape(title)}</text>',
    ]
    for index, (name, time) in enumerate(sorted(seconds.items(), key=lambda entry: -entry[1]), 1):
        top, length = MARGIN + ROW * index, max(BARS * time / max(seconds.values()), 1.5)
        colour = "#0969da" if name.startswith("Dipper") else "#9aa4af"
        parts += [
            f'<text x="{LABELS - 8}" y="{top + 15}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{LABELS}" y="{top + 2}" width="{length:.1f}" height="{ROW - 8}" fill="{colour}"/>',
            f'<text x="{LABELS + length + 6:.1f}" y="{top + 15}">{time:.{1 if time >= 1 else 2}f} s</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])
