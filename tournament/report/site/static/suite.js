// A suite's page. The case that the URL fragment names is open.
"use strict";

const caseDetails = [...document.querySelectorAll("details[data-case]")];
const inputDetails = [...document.querySelectorAll("#uncounted details")];
const openAllButton = document.getElementById("open-all");
const brokenSection = document.getElementById("victims");
const { suite, programs } = readEmbeddedData(brokenSection);

for (const id of getViewState("openIds") ?? []) document.getElementById(id)?.setAttribute("open", "");

for (const details of caseDetails) {
  fillWhenOpened(details, () => [createCard(Cases.loadCase(Number(details.dataset.case))), Cases.drawing?.key()]);
  details.querySelector("summary").addEventListener("click", () => {
    history.replaceState(history.state, "", `${location.pathname}${location.search || Cases.query}${details.open ? "" : `#${details.id}`}`);
  });
}
for (const details of inputDetails) {
  fillWhenOpened(details, () => createCard({ ...readEmbeddedData(details), suite: { slug: suite }, unpublished: true }));
}

// "Open all" fires a toggle event for each case, and browsers limit the rate of history updates.
let syncTimer;
function syncOpenCases() {
  setViewState("openIds", [...caseDetails, ...inputDetails].filter(({ open }) => open).map(({ id }) => id));
  if (openAllButton) openAllButton.textContent = caseDetails.every(({ open }) => open) ? "Close all" : "Open all";
}
document.addEventListener("toggle", () => (clearTimeout(syncTimer), (syncTimer = setTimeout(syncOpenCases))), true);
openAllButton?.addEventListener("click", () => {
  const hasClosedCase = caseDetails.some(({ open }) => !open);
  for (const details of caseDetails) details.open = hasClosedCase;
});

function openLinkedCase() {
  const linkedElement = document.getElementById(location.hash.slice(1));
  if (location.hash.startsWith("#case-")) (linkedElement?.closest("details") ?? linkedElement?.querySelector("details"))?.setAttribute("open", "");
  document.getElementById("no-such-case").hidden = Boolean(linkedElement) || !location.hash.startsWith("#case-");
}
window.addEventListener("hashchange", openLinkedCase);
openLinkedCase();

const createProgramChip = ([row, failureCount]) => {
  const { name, slug } = Cases.programs[row];
  return element("a", { href: `${Cases.site}entrants/${slug}.html${Cases.query}#suite=${suite}` }, name, element("b", {}, failureCount));
};
brokenSection.append(createPagedList("victims", "chips", programs, createProgramChip, NAME_BATCH_SIZE));
