// Lets the reader identify any bar or cell of a chart, by mouse, touch or the arrow keys, and
// follow it to its failures. One link, the cursor, moves over the image.
"use strict";

const ARROW_KEY_OFFSETS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

// `describeCell(row, column)` returns the cell's `{ text, href }`, or a promise of it.
function addChartCursor(figure, rowCount, columnCount, describeCell) {
  const [plot, readout] = [figure.querySelector(".plot"), figure.querySelector(".readout")];
  const cursor = element("a", { className: "cursor", href: "#charts", ariaLabel: "Explore the chart with the arrow keys" });
  const clampIndex = (value, size) => Math.max(0, Math.min(size - 1, Math.floor(value)));
  let currentCell; // undefined until the reader selects one

  async function moveCursor(row, column) {
    const targetCell = (currentCell = [clampIndex(row, rowCount), clampIndex(column, columnCount)]);
    cursor.style.cssText = `top:${(100 * targetCell[0]) / rowCount}%;left:${(100 * targetCell[1]) / columnCount}%;height:${100 / rowCount}%;width:${100 / columnCount}%`;
    const { text, href } = await Promise.resolve(describeCell(...targetCell)).catch(() => ({ text: "The counts could not be loaded.", href: "#charts" }));
    if (targetCell !== currentCell) return;
    Object.assign(cursor, { href, ariaLabel: text, title: text });
    readout.replaceChildren(element("a", { href }, text));
  }

  function findPointedCell({ clientX, clientY }) {
    const box = plot.getBoundingClientRect();
    return [clampIndex((rowCount * (clientY - box.top)) / box.height, rowCount), clampIndex((columnCount * (clientX - box.left)) / box.width, columnCount)];
  }

  const scrollToCursor = () => cursor.scrollIntoView({ block: "nearest", inline: "nearest" });

  // Only a mouse may hit the cursor: a browser redirects a tap near a link to that link.
  plot.addEventListener("pointermove", (event) => {
    if (plot.classList.toggle("hovered", event.pointerType === "mouse")) moveCursor(...findPointedCell(event));
  });
  plot.addEventListener("pointerdown", (event) => event.pointerType !== "mouse" && plot.classList.remove("hovered"));
  plot.addEventListener("pointerleave", () => plot.classList.remove("hovered"));
  // Touch input has no hover, so the first tap selects the cell and the second follows its link.
  plot.addEventListener("click", (event) => {
    if (event.target === cursor) return;
    const cell = findPointedCell(event);
    if (String(cell) === String(currentCell)) cursor.click();
    else moveCursor(...cell);
  });
  cursor.addEventListener("focus", () => {
    moveCursor(...(currentCell ?? [0, 0]));
    if (cursor.matches(":focus-visible")) scrollToCursor();
  });
  cursor.addEventListener("keydown", (event) => {
    if (!(event.key in ARROW_KEY_OFFSETS) || event.altKey || event.metaKey) return;
    event.preventDefault();
    moveCursor(currentCell[0] + ARROW_KEY_OFFSETS[event.key][0], currentCell[1] + ARROW_KEY_OFFSETS[event.key][1]);
    scrollToCursor();
  });
  plot.append(cursor);
}

// Say how many rows and columns are scrolled out of view, since a clipped chart looks complete.
function addOverflowHint(figure, rowCount, columnCount, columnNoun) {
  const [scroller, plot] = [figure.querySelector(".scroller"), figure.querySelector(".plot")];
  const hint = element("p", { className: "overflow-hint" });
  const updateHint = () => {
    const [viewBox, plotBox] = [scroller.getBoundingClientRect(), plot.getBoundingClientRect()];
    const clippedRowCount = Math.round((rowCount * (plotBox.bottom - viewBox.top - scroller.clientHeight)) / plotBox.height);
    const clippedColumnCount = Math.round((columnCount * (plotBox.right - viewBox.left - scroller.clientWidth)) / plotBox.width);
    const parts = [clippedRowCount > 0 && `${formatCount(clippedRowCount, "more program")} ↓`, clippedColumnCount > 0 && `${formatCount(clippedColumnCount, `more ${columnNoun}`)} →`].filter(Boolean);
    const isScrollable = scroller.scrollWidth > scroller.clientWidth || scroller.scrollHeight > scroller.clientHeight;
    hint.textContent = parts.length ? `Scroll for ${parts.join(" and ")}` : "";
    hint.hidden = !isScrollable;
  };
  scroller.before(hint);
  scroller.addEventListener("scroll", updateHint);
  const observer = new ResizeObserver(updateHint);
  for (const target of [scroller, plot]) observer.observe(target);
}

function initPointsChart(figure) {
  const bars = readEmbeddedData(figure);
  addChartCursor(figure, 1, bars.length, (_, column) => ({ text: bars[column][0], href: `entrants/${bars[column][1]}.html` }));
  addOverflowHint(figure, 1, bars.length, "student");
}

// Called by data/all.js, which is large, and so is loaded only on the first interaction.
const Matrix = { receive: (counts) => Object.assign(Matrix, counts) };

function initHeatMap(figure) {
  const [programs, suites] = [".programs a", ".suites a"].map((links) => [...figure.querySelectorAll(links)]);
  let loadPromise;
  addOverflowHint(figure, programs.length, suites.length, "suite");
  addChartCursor(figure, programs.length, suites.length, async (row, column) => {
    const [program, suite] = [programs[row], suites[column]];
    for (const label of figure.querySelectorAll(".pointed")) label.classList.remove("pointed");
    for (const label of [program, suite]) label.classList.add("pointed");
    await (loadPromise ??= loadScript("data/all.js"));
    const failureCount = Matrix.failed[row][column];
    return {
      text: `${program.title} failed ${failureCount ? formatWithCommas(failureCount) : "none"} of ${suite.title}’s ${formatCount(Matrix.sizes[column], "case")}`,
      href: failureCount ? `${program.href}#suite=${Matrix.slugs[column]}` : program.href,
    };
  });
}

for (const figure of document.querySelectorAll("#points")) initPointsChart(figure);
for (const figure of document.querySelectorAll("#heat-map")) initHeatMap(figure);
