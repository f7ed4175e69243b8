// Labelled blocks of text, which can be copied, and always indicate when they are collapsed.
"use strict";

const COLLAPSED_LINE_COUNT = 12;

const splitLines = (text) => text.replace(/\n$/, "").split("\n");

// Return a block that shows `text`, collapsed if it is long, unless `showAll`. `tools` go next to the label.
function createTextBlock(label, text, { className = "", placeholder = "nothing", tools = [], showAll = false } = {}) {
  const lines = splitLines(text);
  const isCollapsed = !showAll && lines.length > COLLAPSED_LINE_COUNT + 2;
  const visibleText = isCollapsed ? lines.slice(0, COLLAPSED_LINE_COUNT).join("\n") : text;
  const pre = element("pre", {}, visibleText || element("i", {}, placeholder));
  const expandButton = element("button", { className: "unfold", type: "button" }, `Show all ${formatCount(lines.length, "line")}`);
  expandButton.addEventListener("click", () => {
    pre.textContent = text;
    moveFocusTo(pre);
    expandButton.remove();
  });
  const heading = element("div", { className: "label" }, element("h4", {}, label), tools);
  return element("div", { className: `block ${className}` }, heading, pre, isCollapsed && expandButton);
}

function moveFocusTo(target) {
  if (target.tabIndex < 0) target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

function createCopyButton(text, description) {
  const button = element("button", { className: "tool", type: "button", ariaLive: "polite" }, "Copy");
  button.title = `Copy ${description}`;
  button.addEventListener("click", async () => {
    button.textContent = (await copyToClipboard(text)) ? "Copied" : "Not copied";
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
  return button;
}

async function copyToClipboard(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A site that is served without HTTPS has no Clipboard API, so fall back to execCommand.
    const setClipboardData = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", setClipboardData);
    const isCopied = document.execCommand("copy");
    document.removeEventListener("copy", setClipboardData);
    return isCopied;
  }
}
