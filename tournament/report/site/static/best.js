// The page of best cases.
"use strict";

for (const section of document.querySelectorAll("main section")) {
  const renderItem = ([index, uniquelyBrokenPrograms]) =>
    createCard(Cases.loadCase(index), { remark: uniquelyBrokenPrograms.length > 0 && `No other student caught ${uniquelyBrokenPrograms.join(", ")}.` });
  section.append(createCardList(section.id, readEmbeddedData(section), renderItem));
}
