// A link to a failure or a case names its round, as ?round=SLUG, so that it opens the same one later.
"use strict";

const { root: roundRoot, round: currentRound, hasRounds } = document.currentScript.dataset;
const linkedRound = new URLSearchParams(location.search).get("round");

// Called by data/all-rounds.js, with the slugs of the past rounds whose pages are published.
function redirectToLinkedRound(slugs) {
  const path = location.pathname.split("/").slice(-2).join("/");
  if (slugs.includes(linkedRound)) location.replace(`${roundRoot}rounds/${linkedRound}/${path}${location.search}${location.hash}`);
  else showNotice("other-round", "This link is to a round whose cases are no longer published. This page shows the latest results instead.");
}

// Add the round to the URL if it has a fragment, since readers also copy links from the address bar.
function addRoundToUrl() {
  if (currentRound && location.hash && !location.search) history.replaceState(history.state, "", `?round=${currentRound}${location.hash}`);
}

if (linkedRound && linkedRound !== currentRound) {
  if (hasRounds === undefined) redirectToLinkedRound([]);
  else loadScript(`${roundRoot}data/all-rounds.js`).catch(() => {}); // common.js reports the error
} else if (location.hash.startsWith("#failure=") && !document.querySelector("#failures .list")) {
  showNotice("other-round", "The failure that you asked for is not shown here. It may be of another round.");
}
window.addEventListener("hashchange", addRoundToUrl);
addRoundToUrl();
