// Sorting and searching. Each <tbody> is sorted by itself, which keeps staff below the class.
"use strict";

for (const table of document.querySelectorAll("table.sortable")) {
  const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
  const bodies = [...table.tBodies].map((body) => [body, [...body.rows]]);
  const headings = [...table.querySelectorAll("th[data-first]")];
  const compareCells = (a, b) =>
    "value" in a.dataset
      ? a.dataset.value - b.dataset.value
      : collator.compare(a.textContent, b.textContent);

  const sortRows = ({ column, order }) => {
    for (const heading of headings) heading.ariaSort = heading.cellIndex === column ? order : null;
    const sign = order === "ascending" ? 1 : -1;
    for (const [body, rows] of bodies) {
      body.append(...rows.toSorted((a, b) => sign * compareCells(a.cells[column], b.cells[column])));
    }
  };

  for (const heading of headings) {
    heading.addEventListener("click", () => {
      const oppositeOrder = { ascending: "descending", descending: "ascending" };
      setViewState("sort", { column: heading.cellIndex, order: oppositeOrder[heading.ariaSort] ?? heading.dataset.first });
      sortRows(getViewState("sort"));
    });
  }
  if (getViewState("sort")) sortRows(getViewState("sort"));
}

for (const input of document.querySelectorAll("input[data-filters]")) {
  const table = document.getElementById(input.dataset.filters);
  const names = [...table.querySelectorAll("tbody .name > :first-child")];
  const filterRows = () => {
    const matchesQuery = createNameMatcher(input.value);
    for (const name of names) name.closest("tr").hidden = !matchesQuery(name.textContent);
    table.nextElementSibling.hidden = !input.value || names.some((name) => !name.closest("tr").hidden);
  };
  input.addEventListener("input", () => {
    filterRows();
    setViewState("query", input.value);
  });
  input.value = getViewState("query") ?? input.value;
  if (input.value) filterRows();
}
