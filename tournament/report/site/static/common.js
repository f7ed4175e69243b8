// Helpers shared by every page's scripts.
"use strict";

// Create an element. Pages create all elements this way, so a string child is always text, never HTML.
// Kinds' drawing scripts call it too, so its name must not change.
function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

const formatWithCommas = (amount) => amount.toLocaleString("en");
const formatCount = (amount, noun) => `${formatWithCommas(amount)} ${noun}${amount === 1 ? "" : "s"}`;

// Return the parsed JSON of the data script that is a direct child of `parent`.
const readEmbeddedData = (parent) => JSON.parse(parent.querySelector(":scope > script[type='application/json']").textContent);

// Unlike a JSON file, a script can be loaded from file://.
function loadScript(src) {
  return new Promise((onload, onerror) => document.head.append(element("script", { src, onload, onerror })));
}

// Show `text` at the top of the viewport, unless the notice `id` is already there.
function showNotice(id, text) {
  if (!document.getElementById(id)) document.querySelector("main").prepend(element("p", { id, className: "notice sticky", role: "alert" }, text));
}

const LOAD_ERROR_MESSAGE = "Some of this page’s data could not be loaded, so what it shows is incomplete. Try reloading the page.";
// A script's load error does not bubble, so capture it.
window.addEventListener("error", (event) => event.target instanceof HTMLScriptElement && showNotice("load-error", LOAD_ERROR_MESSAGE), true);

// View state, such as the sort order, is stored in the history entry, so that Back and reloading restore it.
const getViewState = (key) => history.state?.[key];
const setViewState = (key, value) => history.replaceState({ ...history.state, [key]: value }, "");

// The browser restores the scroll position before scripts have rendered the page, so restore it again.
function restoreScrollPosition() {
  const top = getViewState("scrollTop");
  if (top === undefined) return;
  scrollTo({ top });
  setViewState("scrollTop", undefined);
}
document.addEventListener("click", (event) => event.target.closest("a[href]:not([download])") && setViewState("scrollTop", scrollY));
for (const type of ["pageshow", "hashchange"]) window.addEventListener(type, () => setTimeout(restoreScrollPosition));

// Letters that Unicode doesn't split into a plain letter and an accent.
const PLAIN_LETTERS = { ø: "o", ł: "l", đ: "d", ð: "d", ħ: "h", ı: "i", ŧ: "t", ß: "ss", æ: "ae", œ: "oe", þ: "th" };

// Return the words of `text` without case, accents or punctuation, so that O’Neil is oneil.
function extractPlainWords(text) {
  return text
    .replace(/['’‘ʼʻ`´]/g, "")
    .normalize("NFKD")
    .toLowerCase()
    .replace(/\p{M}/gu, "")
    .replace(/./g, (letter) => PLAIN_LETTERS[letter] ?? letter)
    .split(/[^\p{L}\p{N}]+/u)
    .filter(Boolean);
}

// Return a predicate that tests whether a name contains every word of `query`, in any order.
function createNameMatcher(query) {
  const queryWords = extractPlainWords(query);
  return (name) => {
    const letters = extractPlainWords(name).join("");
    return queryWords.every((word) => letters.includes(word));
  };
}
