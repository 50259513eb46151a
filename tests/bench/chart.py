"""A bar chart as SVG."""
from html import escape

WIDTH, LABEL_WIDTH, LONGEST_BAR, ROW, TOP = 720, 290, 330, 28, 44


def draw(title, bars):
    """Each bar is (label, value, the value as text, whether to highlight it). The scale is linear, from zero."""
    largest = max(value for _, value, _, _ in bars)
    height = TOP + ROW * len(bars) + 10
    lines = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" role="img" '
             'font-family="sans-serif" font-size="13" fill="#1f2328">',
             f"<title>{escape(title)}</title>",
             '<rect width="100%" height="100%" rx="6" fill="#fff"/>',
             f'<text x="16" y="26" font-size="15" font-weight="bold">{escape(title)}</text>']
    for index, (label, value, text, highlighted) in enumerate(bars):
        top, length = TOP + ROW * index, LONGEST_BAR * value / largest
        colour = "#c2571a" if highlighted else "#8c959f"
        lines += [f'<text x="{LABEL_WIDTH - 10}" y="{top + 15}" text-anchor="end">{escape(label)}</text>',
                  f'<rect x="{LABEL_WIDTH}" y="{top}" width="{length:.1f}" height="20" fill="{colour}"/>',
                  f'<text x="{LABEL_WIDTH + length + 8:.1f}" y="{top + 15}">{escape(text)}</text>']
    return "\n".join([*lines, "</svg>\n"])
