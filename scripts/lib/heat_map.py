"""The change in TPS over a sweep of three keys, as a picture."""

import html

from lib.runs import Change, Comparison, Experiment, label_of

LEFT, TOP, WIDTH, HEIGHT, GAP = 120, 82, 112, 54, 12
FULL_COLOUR = 1.0  # a gain of 100%
# Blue and vermilion stay apart under every common kind of colour blindness.
GAINS, LOSES = (0, 114, 178), (213, 94, 0)


def depth(change: Change) -> float:
    """From 0 for white to 1. A change that cannot be told from none stays white.

    >>> [depth(Change(5, 0.5, (low, 0.9), (0, 1), low > 0)) for low in (0.1, -0.1)]
    [0.5, 0]
    """
    return min(abs(change.mean) / FULL_COLOUR, 1) if change.detected else 0


def fill(change: Change) -> str:
    """
    >>> [fill(Change(5, mean, None, (mean, mean), True)) for mean in (3, -0.2)]
    ['#0072b2', '#f7dfcc']
    """
    return "#" + "".join(f"{round(255 + depth(change) * (part - 255)):02x}"
                         for part in (GAINS if change.mean > 0 else LOSES))


def lines(cell: Comparison) -> list[str]:
    """
    >>> lines(Comparison(Change(5, 0.204, (0.1, 0.31), (0, 1), True), 1234.5, ["cpu-bound"]))
    ['+20%', '+10.0 to +31.0', '1234, cpu-bound']
    """
    baseline = f"{cell.baseline:.0f}"
    return [f"{cell.change.mean:+z.0%}", cell.change.evidence(),
            ", ".join([baseline, *cell.flags]) if cell.flags else f"{baseline} TPS"]


def text(x: float, y: float, words: str, anchor: str = "middle", style: str = "") -> str:
    """
    >>> text(1, 2, "a<b")
    '<text x="1" y="2" text-anchor="middle">a&lt;b</text>'
    """
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}"{style}>{html.escape(words)}</text>'


def box(x: int, y: int, cell: Comparison) -> str:
    ink = ' fill="#fff"' if depth(cell.change) > 0.7 else ""
    change, interval, baseline = lines(cell)
    return (f'<rect x="{x}" y="{y}" width="{WIDTH}" height="{HEIGHT}" '
            f'fill="{fill(cell.change)}" stroke="#ccc"/>'
            + text(x + WIDTH / 2, y + 19, change, style=f' font-size="15" font-weight="bold"{ink}')
            + text(x + WIDTH / 2, y + 33, interval, style=f' font-size="10"{ink}')
            + text(x + WIDTH / 2, y + 46, baseline, style=f' font-size="10"{ink}'))


def picture(experiment: Experiment) -> str:
    """The first key makes the rows, the second the blocks, and the third each block's columns."""
    if len(experiment.swept) != 3:
        raise ValueError(f"a map needs three swept keys, not {', '.join(experiment.swept)}")
    rows, blocks, columns = (list(dict.fromkeys(values)) for values in zip(*experiment.points))
    _, block_key, column_key = map(label_of, experiment.swept)
    baseline, arm = next(iter(experiment.points.values()))

    def x_of(block: str, column: str) -> int:
        return (LEFT + blocks.index(block) * (len(columns) * WIDTH + GAP)
                + columns.index(column) * WIDTH)

    def y_of(row: str) -> int:
        return TOP + rows.index(row) * HEIGHT

    width, height = x_of(blocks[-1], columns[-1]) + WIDTH + GAP, y_of(rows[-1]) + HEIGHT + GAP
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
             'font-family="sans-serif" font-size="12">',
             '<rect width="100%" height="100%" fill="#fff"/>',
             text(GAP, 24, f"Change in TPS from {baseline} to {arm}, its 95% interval, "
                  f"and the TPS when {baseline}", "start", ' font-size="15" font-weight="bold"'),
             text(LEFT - GAP, TOP - 8, column_key, "end")]
    for block in blocks:
        parts.append(text(x_of(block, columns[0]) + len(columns) * WIDTH / 2, TOP - 28,
                          f"{block_key} = {block}"))
        parts += [text(x_of(block, column) + WIDTH / 2, TOP - 8, column) for column in columns]
    parts += [text(LEFT - GAP, y_of(row) + HEIGHT / 2 + 4, row, "end") for row in rows]
    parts += [box(x_of(block, column), y_of(row), cell)
              for row, block, column in experiment.points
              if (cell := experiment.compare("tps", (row, block, column), baseline, arm))]
    return "\n".join([*parts, "</svg>\n"])
