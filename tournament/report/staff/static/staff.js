// The staff's page: each entry's case is drawn when the entry is opened.
"use strict";

for (const entry of document.querySelectorAll("details.entry")) {
  fillWhenOpened(entry, () => {
    for (const ruling of entry.querySelectorAll(".ruling")) {
      const { label, line } = ruling.dataset;
      ruling.prepend(createTextBlock(label, line, { className: "wrapped", tools: [createCopyButton(line, "the ruling")] }));
    }
    const { test: testCase, ...options } = readEmbeddedData(entry);
    return createCard(testCase, options);
  });
}
