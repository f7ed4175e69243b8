"""The site's charts, which follow the reader's light or dark scheme.

These are static images. static/charts.js makes them interactive.
"""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.figure import Figure
from matplotlib.image import imsave
from matplotlib.ticker import MaxNLocator, PercentFormatter

from tournament.core.safe_text import escape_unprintable
from tournament.report.formatting import truncate_text
from tournament.report.privacy.public import PublicResults

MAX_LABELLED_BARS = 48  # with more bars, names would overlap, so the axis shows ranks
_MAX_LABELLED_LINES = 16
_MAX_ANNOTATED_SIZE = 60  # rows or columns of a heat map whose cells show their counts
_MIN_WIDTH, _MAX_WIDTH = 5.2, 10.4  # inches; the text of a narrow chart can be read on a phone
_LABEL_ANGLE_DEGREES = 55  # of the names under bars
_TEXT_COLOUR, _GRID_COLOUR, _PASS_COLOUR, _BREAK_COLOUR = "#4a463f", "#e2dccf", "#17786e", "#d9622b"
_DARK_COLOURS = {
    _TEXT_COLOUR: "#c9c5bb",
    _GRID_COLOUR: "#353a3d",
    _PASS_COLOUR: "#45b5a7",
    _BREAK_COLOUR: "#f08a55",
}
# Translucent, so that one image suits both schemes.
_HEAT_MAP_COLOURS = ["#e8a04c30", "#e8742fb0", "#d2302cf0"]
_COLOUR_MAP = LinearSegmentedColormap.from_list("heat", _HEAT_MAP_COLOURS).with_extremes(
    under="#8080801a"
)
_STYLE = {
    "svg.fonttype": "none",  # the browser renders the text, in any script
    "svg.hashsalt": "tournament",
    "text.parse_math": False,
    "font.size": 10,
    "legend.frameon": False,
    "axes.axisbelow": True,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "grid.color": _GRID_COLOUR,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), _TEXT_COLOUR),
    **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
}


@dataclass(frozen=True)
class ChartLayout:
    """The size of a chart's plotting area and of the margins around it, in inches."""

    width: float
    height: float
    left: float
    bottom: float
    top: float = 0.4
    right: float = 0.15

    @property
    def total_width(self) -> float:
        return self.left + self.width + self.right

    @property
    def total_height(self) -> float:
        return self.top + self.height + self.bottom


@dataclass(frozen=True)
class ProgressChart:
    layout: ChartLayout
    x_limits: tuple[float, float]  # in round indexes
    y_limits: tuple[float, float]  # in percent


@dataclass(frozen=True)
class HeatMap:
    colours: Sequence[str]  # from the lowest failure rate to the highest
    is_large: bool
    counts: Sequence[tuple[int, int, int]]  # (row, column, failure count); empty if `is_large`


def write_points_chart(
    path: Path, score_parts: Mapping[str, Sequence[tuple[str, float]]], ranks: Sequence[int]
) -> ChartLayout:
    """Write an SVG with a stacked bar of `score_parts` for each student, and return its layout."""
    bar_count, labels = len(score_parts), [label for label, _ in next(iter(score_parts.values()))]
    amounts = np.array(
        [[amount for _, amount in student_parts] for student_parts in score_parts.values()],
        dtype=float,
    )
    names = list(map(_format_label, score_parts)) if bar_count <= MAX_LABELLED_BARS else []
    label_width = _estimate_label_width(names)
    left_margin = (
        max(0.65, label_width * np.cos(np.radians(_LABEL_ANGLE_DEGREES))) if names else 0.65
    )
    width = float(np.clip(0.34 * bar_count + left_margin, _MIN_WIDTH, _MAX_WIDTH)) - left_margin
    layout = ChartLayout(
        width,
        2.6,
        left_margin,
        bottom=label_width * np.sin(np.radians(_LABEL_ANGLE_DEGREES)) if names else 0.55,
    )
    with _open_chart(path, layout) as axes:
        # One polygon for all the bars is much faster to draw than a shape for each.
        half_width = 0.36 if names else 0.5
        x = (
            np.arange(bar_count)[:, np.newaxis] + [-half_width, -half_width, half_width, half_width]
        ).ravel()
        tops = amounts.cumsum(axis=1)
        for part_index, (label, colour) in enumerate(
            zip(labels, (_PASS_COLOUR, _BREAK_COLOUR), strict=False)
        ):
            high, low = tops[:, part_index], tops[:, part_index] - amounts[:, part_index]
            outline = np.column_stack([low, high, high, low]).ravel()
            axes.fill_between(x, np.repeat(low, 4), outline, color=colour, label=label, lw=0)
        if names:
            axes.set_xticks(
                range(bar_count),
                names,
                rotation=_LABEL_ANGLE_DEGREES,
                ha="right",
                rotation_mode="anchor",
            )
        else:
            ticks = [0, *range(bar_count // 6, bar_count, bar_count // 6)] if ranks else []
            axes.set_xticks(ticks, [str(ranks[index]) for index in ticks])
            axes.set_xlabel("rank" if ranks else "students, best first")
        axes.set_xlim(-0.5, bar_count - 0.5)
        axes.set_ylim(0, max(tops.max(), 1) * 1.03)
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.yaxis.set_major_formatter("{x:,.0f}")
        axes.grid(axis="y")
        _add_legend(axes)
    return layout


def write_heat_map(path: Path, public_results: PublicResults) -> HeatMap:
    """Write a PNG with a pixel for each program and suite, which the page scales and labels."""
    failure_counts = public_results.matrix.to_numpy()
    case_counts = np.array(
        [suite.case_count for suite in public_results.suites if suite.case_count]
    )
    norm = PowerNorm(0.5, vmin=1e-9, vmax=1)  # one failure in a suite must still show
    shades = np.where(failure_counts > 0, norm(failure_counts / case_counts), -1)
    imsave(path, _COLOUR_MAP(shades, bytes=True), origin="upper", metadata={"Software": ""})
    is_large = max(failure_counts.shape) > _MAX_ANNOTATED_SIZE
    cells = [] if is_large else np.argwhere(failure_counts).tolist()
    counts = [(row, column, int(failure_counts[row, column])) for row, column in cells]
    return HeatMap(_HEAT_MAP_COLOURS, is_large, counts)


def write_progress_chart(
    path: Path,
    round_names: Sequence[str],
    percents_by_name: Mapping[str, Sequence[float | None]],
    averages: Sequence[float | None],
    highlighted_names: Sequence[str],
) -> ProgressChart:
    """Write an SVG chart with a line for each student's percentages, one for each round.

    In a small class every line is labelled, and otherwise those of `highlighted_names`.
    """
    table = np.array(list(percents_by_name.values()), dtype=float).reshape(-1, len(round_names))
    names, positions = list(map(_format_label, round_names)), np.arange(len(round_names))
    line_ends = sorted(
        (latest, _format_label(name))
        for name, (*_, latest) in percents_by_name.items()
        if latest is not None and (len(table) <= _MAX_LABELLED_LINES or name in highlighted_names)
    )
    right_margin = _estimate_label_width([label for _, label in line_ends])
    bottom_margin = _estimate_label_width(names) * 0.5 + 0.15
    chart = ProgressChart(
        ChartLayout(_MIN_WIDTH - 0.6 - right_margin, 2.8, 0.6, bottom_margin, right=right_margin),
        x_limits=(-0.2, len(round_names) - 0.8),
        y_limits=(float(np.nanmin(table, initial=90)) // 10 * 10 - 2, 102),
    )
    with _open_chart(path, chart.layout) as axes:
        # One line with NaN gaps is much faster to draw than a line for each student.
        x = np.tile(np.append(positions, np.nan), len(table))
        y = np.column_stack([table, np.full(len(table), np.nan)]).ravel()
        line_width = 1 if len(table) <= MAX_LABELLED_BARS else 0.3
        axes.plot(x, y, ".-", color=_PASS_COLOUR, alpha=0.4, lw=line_width, ms=3, label="a student")
        mean = np.array(averages, dtype=float)
        axes.plot(positions, mean, "o-", color=_BREAK_COLOUR, lw=2.5, label="class average")
        axes.set_xticks(positions, names, rotation=30, ha="right", rotation_mode="anchor")
        axes.set(xlim=chart.x_limits, ylim=chart.y_limits)
        axes.yaxis.set_major_formatter(PercentFormatter(decimals=0))
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.grid(axis="y")
        _add_legend(axes)
        _label_line_ends(axes, len(round_names) - 1, line_ends)
    return chart


def _label_line_ends(axes: Axes, x: float, line_ends: Sequence[tuple[float, str]]) -> None:
    """Write the ascending (y, label) pairs right of `axes`, spaced so that no labels overlap."""
    bottom, top = axes.get_ylim()
    offsets = np.arange(len(line_ends)) * (top - bottom) / (_MAX_LABELLED_LINES + 1)
    label_positions = np.maximum.accumulate([y for y, _ in line_ends] - offsets)
    label_positions = np.minimum(label_positions, top - offsets.max(initial=0)) + offsets
    leader_style = {"arrowstyle": "-", "color": _GRID_COLOUR, "relpos": (0, 0.5), "patchA": None}
    for (y, label), label_y in zip(line_ends, label_positions, strict=True):
        label_position = (axes.get_xlim()[1], label_y)
        axes.annotate(label, (x, y), label_position, va="center", size=9, arrowprops=leader_style)


@contextmanager
def _open_chart(path: Path, layout: ChartLayout) -> Iterator[Axes]:
    """Yield axes to draw on, then save the figure to `path` as SVG.

    `layout` fixes the margins, because computing them takes as long as drawing.
    """
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()  # the user's own settings might run names through TeX
        mpl.rcParams.update(_STYLE)  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        total_width, total_height = layout.total_width, layout.total_height
        figure = Figure((total_width, total_height))
        area = (
            layout.left / total_width,
            layout.bottom / total_height,
            layout.width / total_width,
            layout.height / total_height,
        )
        yield figure.add_axes(area)
        svg_buffer = io.StringIO()
        empty_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(svg_buffer, format="svg", transparent=True, metadata=empty_metadata)
    path.write_text(_add_theme_styles(svg_buffer.getvalue()), encoding="utf-8")


def _add_theme_styles(svg: str) -> str:
    """Return `svg` without its XML prolog, and with CSS for the font and the dark scheme."""
    dark_rules = "".join(
        f'[style*="{css_property}: {light}"]{{{css_property}:{colour}!important}}'
        for light, colour in _DARK_COLOURS.items()
        for css_property in ("fill", "stroke")
    )
    font_rule = "text{font-family:Helvetica,Arial,sans-serif!important}"
    style = f"<style>{font_rule}@media (prefers-color-scheme:dark){{{dark_rules}}}</style>"
    return svg[svg.index("<svg") :].replace("</svg>", f"{style}</svg>")


def _add_legend(axes: Axes) -> None:
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderpad=0, handlelength=1)


def _format_label(name: str) -> str:
    # XML cannot represent U+FFFE or U+FFFF.
    return truncate_text(" ".join(escape_unprintable(name).split()), 22).translate(
        {0xFFFE: "?", 0xFFFF: "?"}
    )


def _estimate_label_width(labels: Sequence[str]) -> float:
    """Return the estimated width of the longest of `labels`, with padding, in inches."""
    return 0.25 + 0.07 * max(map(len, labels), default=0)
