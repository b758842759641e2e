"""The output of scripts/sorting-map, as a picture and as averages."""

import csv
import statistics
from pathlib import Path

Cell = dict[str, str]

ROW_KEYS = ("device", "fragmentation", "policy")
COLUMN_KEYS = ("controller_mb", "pool")
WORDS = {"raid5": "RAID-5", "raid10": "RAID-10", "disk": "one disk", "0": "contiguous",
         "1": "fragmented"}

LEFT, TOP, WIDTH, HEIGHT, GAP = 215, 78, 40, 21, 8
FULL_COLOUR = 0.25
# Blue and vermilion stay apart under every common kind of colour blindness.
SAVES, COSTS = (0, 114, 178), (213, 94, 0)


def read_cells(path: Path) -> list[Cell]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def saved(cell: Cell) -> float:
    """
    >>> saved({"unsorted_busy_s": "8", "sorted_busy_s": "6"})
    0.25
    """
    return 1 - float(cell["sorted_busy_s"]) / float(cell["unsorted_busy_s"])


def values_of(cells: list[Cell], *keys: str) -> list[tuple[str, ...]]:
    return list(dict.fromkeys(tuple(cell[key] for key in keys) for cell in cells))


def averages(cells: list[Cell]) -> list[list[str]]:
    """A row for each value of each factor, and a column for each pool; headings first."""
    pools = [pool for pool, in values_of(cells, "pool")]
    rows = [["Mean saving, by pool", *pools]]

    def add(label: str, chosen: list[Cell]) -> None:
        means = (statistics.mean(saved(cell) for cell in chosen if cell["pool"] == pool)
                 for pool in pools)
        rows.append([label, *(f"{mean:z.1%}" for mean in means)])

    add("all machines", cells)
    for key in (COLUMN_KEYS[0], *reversed(ROW_KEYS)):
        for value, in values_of(cells, key):
            label = f"{value} MB controller" if key == "controller_mb" else WORDS.get(value, value)
            add(label, [cell for cell in cells if cell[key] == value])
    return rows


def text(x: float, y: float, words: str, anchor: str = "middle", more: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}"{more}>{words}</text>'


def box(x: int, y: int, share: float) -> str:
    depth = min(abs(share) / FULL_COLOUR, 1)
    fill = "".join(f"{round(255 + depth * (part - 255)):02x}"
                   for part in (SAVES if share > 0 else COSTS))
    return (f'<rect x="{x}" y="{y}" width="{WIDTH}" height="{HEIGHT}" fill="#{fill}" '
            'stroke="#ddd"/>'
            + text(x + WIDTH / 2, y + 15, str(round(100 * share)),
                   more=' fill="#fff"' if depth > 0.7 else ""))


def positions(labels: list[tuple[str, ...]], start: int, step: int) -> dict[tuple[str, ...], int]:
    """Labels that differ in more than their last word get a gap between them."""
    groups = list(dict.fromkeys(label[:-1] for label in labels))
    ordered = sorted(labels, key=lambda label: groups.index(label[:-1]))
    return {label: start + step * index + GAP * groups.index(label[:-1])
            for index, label in enumerate(ordered)}


def picture(cells: list[Cell]) -> str:
    xs = positions(values_of(cells, *COLUMN_KEYS), LEFT, WIDTH)
    ys = positions(values_of(cells, *ROW_KEYS), TOP, HEIGHT)
    width, height = max(xs.values()) + WIDTH + GAP, max(ys.values()) + HEIGHT + GAP
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
             'font-family="sans-serif" font-size="12">',
             '<rect width="100%" height="100%" fill="#fff"/>',
             text(GAP, 22, "Per cent of all device time that sorted checkpoints save (modelled)",
                  "start", ' font-size="15" font-weight="bold"'),
             text(LEFT - GAP, TOP - 7, "shared_buffers", "end")]
    for (controller, pool), x in xs.items():
        parts.append(text(x + WIDTH / 2, TOP - 7, pool, more=' font-size="10"'))
        if pool == cells[0]["pool"]:
            parts.append(text(x, TOP - 26, f"{controller} MB of controller cache", "start"))
    for (device, fragmentation, policy), y in ys.items():
        parts.append(text(LEFT - GAP, y + 15, policy, "end"))
        if policy == cells[0]["policy"]:
            parts.append(text(GAP, y + 15, f"{WORDS[device]}, {WORDS[fragmentation]}", "start"))
    for cell in cells:
        parts.append(box(xs[tuple(cell[key] for key in COLUMN_KEYS)],
                         ys[tuple(cell[key] for key in ROW_KEYS)], saved(cell)))
    return "\n".join([*parts, "</svg>\n"])
