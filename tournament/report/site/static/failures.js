// A program's failures. The view depends only on the URL fragment, so links, reloading and
// Back all work: #cause=KEY&verdict=LABEL&suite=SLUG, or #failure=SLUG/NUMBER.
"use strict";

const ALL_CAUSES = "all";

const section = document.getElementById("failures");
const { program, command, orderDependent, cases, verdicts, outputs: outputIndexes, shown: outputCards, groups } = readEmbeddedData(section);
const list = section.querySelector(".list");
const statusLine = section.querySelector(".tally");
// A failure is identified by its index in `cases`.
const allIndexes = [...cases.keys()];
const getVerdict = (index) => Cases.verdicts[verdicts[index]];
const getSuite = (index) => Cases.findSuite(cases[index]);
const parseHashParams = () => new URLSearchParams(location.hash.slice(1));

function createFailureCard(index, banner) {
  const failure = { program, command, orderDependent, verdict: getVerdict(index), ...outputCards[outputIndexes[index]] };
  return createCard(Cases.loadCase(cases[index]), { failure, banner });
}

function createGroupBanner({ key, text, places: indexes }) {
  const groupLink = indexes.length > 1 && element("a", { href: `#cause=${encodeURIComponent(key)}` }, `All ${formatWithCommas(indexes.length)} →`);
  return element("div", { className: "banner" }, element("strong", {}, text), groupLink);
}

const causeKeys = new Map(groups.flatMap(({ key, places: indexes }) => indexes.map((index) => [index, key])));
const listOptions = (getValue, getLabel) => [...new Map(allIndexes.map((index) => [getValue(index), getLabel(index)]))];
const getSuiteSlug = (index) => getSuite(index).slug;
const filters = [
  groups.length > 0 && { name: "cause", label: "Cause", getValue: (index) => causeKeys.get(index), options: groups.map(({ key, text }) => [key, text]) },
  { name: "verdict", label: "Verdict", getValue: getVerdict, options: listOptions(getVerdict, getVerdict) },
  { name: "suite", label: "Suite", getValue: getSuiteSlug, options: listOptions(getSuiteSlug, (index) => getSuite(index).name) },
].filter(Boolean);

function addFilter({ name, label, options }) {
  const select = element(
    "select",
    { name, ariaLabel: label },
    new Option(`Any ${name}`, ""),
    name === "cause" && new Option("Every failure, ungrouped", ALL_CAUSES),
    options.map(([value, text]) => createCountedOption(value, text)),
  );
  select.addEventListener("change", () => {
    const params = parseHashParams();
    params.delete("failure");
    if (select.value) params.set(name, select.value);
    else params.delete(name);
    history.pushState(null, "", String(params) ? `${location.search || Cases.query}#${params}` : location.pathname + location.search);
    renderFailures();
  });
  section.querySelector(".filters").append(select);
}

// Return an option to whose label `syncFilters` appends a count.
function createCountedOption(value, label) {
  const option = new Option(label, value);
  option.dataset.label = label;
  return option;
}

// Return the failures that pass every filter in `params`, except the one named `ignoredName`.
function applyFilters(params, ignoredName) {
  const [cause, verdict, suite] = ["cause", "verdict", "suite"].map((name) => name !== ignoredName && params.get(name));
  const indexes = !cause || cause === ALL_CAUSES ? allIndexes : (groups.find(({ key }) => key === cause)?.places ?? []);
  return indexes.filter((index) => (!verdict || getVerdict(index) === verdict) && (!suite || getSuiteSlug(index) === suite));
}

async function selectFailures(params) {
  if (!params.has("failure")) return applyFilters(params);
  const [slug, number] = params.get("failure").split("/");
  const index = cases.indexOf(await Cases.findCaseIndex(slug, Number(number)));
  return index < 0 ? [] : [index];
}

function syncFilters(params) {
  for (const { name, getValue } of filters) {
    const [select, value] = [section.querySelector(`select[name=${name}]`), params.get(name) ?? ""];
    if (![...select.options].some((option) => option.value === value)) select.add(createCountedOption(value, value));
    const indexesByValue = Map.groupBy(applyFilters(params, name), getValue);
    for (const option of select.querySelectorAll("[data-label]")) {
      option.text = `${option.dataset.label} (${formatWithCommas(indexesByValue.get(option.value)?.length ?? 0)})`;
    }
    select.value = value;
  }
  for (const link of document.querySelectorAll(".causes a")) {
    link.ariaCurrent = String(link.dataset.key === params.get("cause"));
  }
}

async function renderFailures() {
  const [hash, params] = [location.hash, parseHashParams()];
  const indexes = await selectFailures(params).catch(() => null);
  if (hash !== location.hash) return; // the user navigated while a suite was loading
  syncFilters(params);
  if (!indexes) {
    statusLine.replaceChildren("This failure could not be loaded. Try reloading the page.");
    list.replaceChildren();
    return;
  }
  const isFiltered = ["cause", "verdict", "suite", "failure"].some((name) => params.has(name));
  if (!isFiltered && groups.length) {
    statusLine.replaceChildren("The smallest case of each group.");
    list.replaceChildren(createCardList("failures", groups, (group) => createFailureCard(group.places[0], createGroupBanner(group)), true));
    return;
  }
  const createBanner = (index) => params.has("failure") && groups.filter(({ places: indexes }) => indexes.includes(index)).map(createGroupBanner)[0];
  const summary = indexes.length ? `${formatWithCommas(indexes.length)} of ${formatCount(cases.length, "failure")}. ` : "No failure that is shown here matches. ";
  statusLine.replaceChildren(...(isFiltered ? [summary, element("a", { href: "#failures" }, "Clear the filter")] : []));
  list.replaceChildren(createCardList("failures", indexes, (index) => createFailureCard(index, createBanner(index))));
}

async function followLink() {
  await renderFailures();
  if (location.hash) section.scrollIntoView();
}

filters.forEach(addFilter);
window.addEventListener("hashchange", followLink);
// After Back, the browser restores form values that may not match the URL.
window.addEventListener("pageshow", () => syncFilters(parseHashParams()));
followLink();
