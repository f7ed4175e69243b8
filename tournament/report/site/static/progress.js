// Names and highlights a line of the progress chart, chosen by mouse, touch or the list of students.
"use strict";

const figure = document.getElementById("lines");
const [plot, readout, select] = [".plot", ".readout", "select"].map((selector) => figure.querySelector(selector));
const { xLimits, yLimits, percents } = readEmbeddedData(figure);
const rows = [...document.querySelectorAll("#progress tbody tr")].sort((a, b) => a.dataset.index - b.dataset.index);
const names = rows.map((row) => row.querySelector(".name").textContent);
const MAX_READOUT_NAMES = 3;

// Return the point's position in the plot, as fractions of its width and height.
const getPosition = (roundIndex, percent) => [(roundIndex - xLimits[0]) / (xLimits[1] - xLimits[0]), (yLimits[1] - percent) / (yLimits[1] - yLimits[0])];

plot.innerHTML = '<svg viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden="true"><path/></svg>';

function highlightStudent(studentIndex) {
  const line = percents[studentIndex];
  // A zero-length segment draws a dot, for a round whose neighbours have no percentage.
  const formatSegment = (percent, index) => (percent === null ? "" : `${(line[index - 1] ?? null) === null ? "M" : "L"}${getPosition(index, percent)}h0`);
  plot.querySelector("path").setAttribute("d", line.map(formatSegment).join(""));
  const otherNames = names.filter((_, index) => index !== studentIndex && String(percents[index]) === String(line));
  const omittedCount = otherNames.length - MAX_READOUT_NAMES;
  const figures = [...rows[studentIndex].querySelectorAll(".round")].reverse().map((cell) => cell.querySelector("b")?.textContent ?? "–");
  const suffix = otherNames.length ? `. Also ${otherNames.slice(0, MAX_READOUT_NAMES).join(", ")}${omittedCount > 0 ? ` and ${omittedCount} more` : ""}` : "";
  readout.replaceChildren(rows[studentIndex].querySelector(".name").firstChild.cloneNode(true), `: ${figures.join(" → ")}${suffix}`);
  select.value = studentIndex;
}

function highlightNearestLine({ clientX, clientY }) {
  const box = plot.getBoundingClientRect();
  const x = Math.max(0, Math.min(percents[0].length - 1, xLimits[0] + ((xLimits[1] - xLimits[0]) * (clientX - box.left)) / box.width));
  const y = yLimits[1] - ((yLimits[1] - yLimits[0]) * (clientY - box.top)) / box.height;
  const distances = percents.map((line) => {
    const [left, right] = [line[Math.floor(x)], line[Math.ceil(x)]];
    return Math.abs((left === null || right === null ? (line[Math.round(x)] ?? Infinity) : left + (right - left) * (x % 1)) - y);
  });
  highlightStudent(distances.indexOf(Math.min(...distances)));
}

select.append(...names.map((name, index) => new Option(name, index)).sort((a, b) => a.text.localeCompare(b.text)));
select.addEventListener("change", () => select.value && highlightStudent(Number(select.value)));
if (percents.length) for (const type of ["pointermove", "click"]) plot.addEventListener(type, highlightNearestLine);
