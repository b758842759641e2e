"""The change in TPS over a sweep of three keys, as a picture."""

import html

from lib.verdicts import Experiment, Verdict

LEFT, TOP, WIDTH, HEIGHT, GAP = 120, 82, 112, 54, 12
FULL_COLOUR = 1.0  # a gain of 100%
# Blue and vermilion stay apart under every common kind of colour blindness.
GAINS, LOSES = (0, 114, 178), (213, 94, 0)


def text(x: float, y: float, words: str, anchor: str = "middle", style: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}"{style}>{html.escape(words)}</text>'


def box(x: int, y: int, cell: Verdict) -> str:
    """A change that cannot be told from none stays white."""
    depth = min(abs(cell.change()) / FULL_COLOUR, 1) if cell.detected else 0
    fill = "".join(f"{round(255 + depth * (part - 255)):02x}"
                   for part in (GAINS if cell.change() > 0 else LOSES))
    ink = ' fill="#fff"' if depth > 0.7 else ""
    baseline = f"{cell.baseline:.0f}" + (f", {', '.join(cell.flags)}" if cell.flags else " TPS")
    return (f'<rect x="{x}" y="{y}" width="{WIDTH}" height="{HEIGHT}" '
            f'fill="#{fill}" stroke="#ccc"/>'
            + text(x + WIDTH / 2, y + 19, f"{cell.change():+z.0%}",
                   style=f' font-size="15" font-weight="bold"{ink}')
            + text(x + WIDTH / 2, y + 33, cell.evidence(), style=f' font-size="10"{ink}')
            + text(x + WIDTH / 2, y + 46, baseline, style=f' font-size="10"{ink}'))


def picture(experiment: Experiment) -> str:
    """The first key makes the rows, the second the blocks, and the third each block's columns."""
    if len(experiment.swept) != 3:
        raise ValueError(f"a map needs three swept keys, not {', '.join(experiment.swept)}")
    rows, blocks, columns = (list(dict.fromkeys(values)) for values in zip(*experiment.points))
    _, block_key, column_key = experiment.labels
    baseline, arm = experiment.arms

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
    for row, block, column in experiment.points:
        cell = experiment.verdict("tps", (row, block, column), baseline, arm)
        if not cell.withheld:
            parts.append(box(x_of(block, column), y_of(row), cell))
    return "\n".join([*parts, "</svg>\n"])
