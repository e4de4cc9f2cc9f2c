"""A bar chart as SVG."""

from html import escape

WIDTH, LABELS, LONGEST_BAR, ROW = 640, 170, 410, 22


def bar_chart(title: str, groups: dict[str, dict[str, float]]) -> str:
    """Bars of one scale under a heading for each group, with retold's set apart by colour."""
    largest = max(value for bars in groups.values() for value in bars.values())
    parts, y = [f'<text x="12" y="24" font-weight="bold">{escape(title)}</text>'], 30
    for heading, bars in groups.items():
        y += ROW + 6
        parts.append(f'<text x="12" y="{y}" font-weight="bold">{escape(heading)}</text>')
        for name, value in bars.items():
            y += ROW
            length, colour = value / largest * LONGEST_BAR, "#1f6fb5" if name.startswith("retold") else "#a0a6ad"
            parts.append(
                f'<text x="{LABELS - 8}" y="{y}" text-anchor="end">{escape(name)}</text>'
                f'<rect x="{LABELS}" y="{y - 13}" width="{length:.1f}" height="17" fill="{colour}"/>'
                f'<text x="{LABELS + length + 6:.1f}" y="{y}">{value:.1f}</text>'
            )
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + 16}"'
    head += ' font-family="sans-serif" font-size="13">\n<rect width="100%" height="100%" fill="white"/>'
    return "\n".join([head, *parts, "</svg>\n"])
