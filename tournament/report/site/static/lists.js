// Long lists, rendered in batches.
"use strict";

const CARD_BATCH_SIZE = 6;
const NAME_BATCH_SIZE = 40;

// Firefox may report that data/index.js failed to load before common.js has added its listener.
if (!Cases.suites) showNotice("load-error", LOAD_ERROR_MESSAGE);

// `stateKey` is unique in the page, and identifies the number of rendered items in the view state.
function createPagedList(stateKey, className, items, renderItem, batchSize) {
  const list = element("div", { className });
  const moreButton = element("button", { className: "button more", type: "button" });
  const appendBatch = () => {
    const renderedCount = list.childElementCount;
    list.append(...items.slice(renderedCount, renderedCount + Math.min(Math.max(batchSize, renderedCount), 8 * batchSize)).map(renderItem));
    const remainingCount = items.length - list.childElementCount;
    moreButton.textContent = `Show more (${formatWithCommas(remainingCount)} left)`;
    moreButton.hidden = !remainingCount;
    return list.children[renderedCount];
  };
  // Focus the first new item: the button is now after the entire batch, or hidden.
  moreButton.addEventListener("click", () => {
    moveFocusTo(appendBatch());
    setViewState(stateKey, list.childElementCount);
  });
  do appendBatch();
  while (list.childElementCount < Math.min(items.length, getViewState(stateKey) ?? 0));
  return element("div", {}, list, moreButton);
}

// With `isSingleColumn`, or if there is only one item, each card spans the page's full width.
function createCardList(stateKey, items, renderItem, isSingleColumn = false) {
  const layout = isSingleColumn || items.length === 1 ? "rows" : Cases.drawing ? "" : "wide";
  const list = createPagedList(stateKey, `cards ${layout}`, items, renderItem, CARD_BATCH_SIZE);
  if (Cases.drawing && items.length) list.prepend(Cases.drawing.key());
  return list;
}

// Fill a <details> when it is first opened.
function fillWhenOpened(details, renderContents) {
  const appendContents = () => details.append(...[renderContents()].flat().filter(Boolean));
  if (details.open) appendContents();
  else details.addEventListener("toggle", appendContents, { once: true });
}
