"""Draws speeds as bars."""

from collections.abc import Mapping, Sequence
from html import escape

ROW, LABELS, BARS, MARGIN = 30, 250, 320, 12


def range_chart(title: str, speeds: Mapping[str, Sequence[float]]) -> str:
    """An SVG with a bar for each name: dark up to its least speed, and light from there to its greatest."""
    width, height = LABELS + BARS + 100, ROW * (len(speeds) + 2) + 2 * MARGIN
    unit = BARS / max(max(each) for each in speeds.values())
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" role="img" '
        'font-family="sans-serif" font-size="13" fill="#1f2328">',
        f"<title>{escape(title)}</title>",
        f'<rect width="{width}" height="{height}" rx="6" fill="#ffffff"/>',
        f'<text x="{MARGIN}" y="{MARGIN + 14}" font-weight="bold">{escape(title)}</text>',
    ]
    for index, (name, each) in enumerate(speeds.items(), 1):
        top, least, most = MARGIN + ROW * index, min(each), max(each)
        parts += [
            f'<text x="{LABELS - 8}" y="{top + 17}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{LABELS}" y="{top + 2}" width="{most * unit:.1f}" height="{ROW - 8}" fill="#9cc7f5"/>',
            f'<rect x="{LABELS}" y="{top + 2}" width="{least * unit:.1f}" height="{ROW - 8}" fill="#0969da"/>',
            f'<text x="{LABELS + most * unit + 6:.1f}" y="{top + 17}">{least:.1f} to {most:.1f}</text>',
        ]
    bottom = MARGIN + ROW * (len(speeds) + 1)
    parts += [
        f'<path d="M{LABELS + unit:.1f} {MARGIN + ROW}V{bottom + 4}" stroke="#1f2328" stroke-dasharray="3"/>',
        f'<text x="{LABELS + unit:.1f}" y="{bottom + 19}" text-anchor="middle">hand-written: 1</text>',
    ]
    return "\n".join([*parts, "</svg>\n"])
