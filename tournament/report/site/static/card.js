// One case as a card: alone, or with a program's `failure` on it.
"use strict";

const DISPUTED_MESSAGE = "Disputed: its author expected another answer. The one shown is the one that counts, unless staff rule otherwise.";

// Return a card that is filled in when `caseOrPromise` resolves. The element is created synchronously,
// so that cards keep their order whichever suite's script loads first.
function createCard(caseOrPromise, { failure, remark, banner } = {}) {
  const article = element("article", { className: "card" });
  const renderLoadError = () => [element("p", {}, "This case could not be loaded. Try reloading the page.")];
  Promise.resolve(caseOrPromise)
    .then((testCase) => [banner, renderCardHeader(testCase, failure), ...renderCardBody(testCase, failure, remark)], renderLoadError)
    .then((parts) => article.append(...parts.filter(Boolean)));
  return article;
}

function renderCardHeader(testCase, failure) {
  const name = `${testCase.suite.name}, case ${testCase.number}`;
  const title = testCase.unpublished ? name : element("a", { href: Cases.getCaseUrl(testCase) }, name);
  const tag = failure ? failure.verdict : testCase.victims && `broke ${formatWithCommas(testCase.victims.length)}`;
  const failureUrl = failure?.program && Cases.getFailureUrl(failure.program, testCase);
  return element(
    "header",
    {},
    element("h3", {}, title, element("small", {}, testCase.title)),
    tag && element("span", { className: "tag down" }, tag),
    failureUrl && element("a", { className: "tool", href: failureUrl, title: "This failure's own address" }, "Link"),
  );
}

function renderCardBody(testCase, failure, remark) {
  if (!("input" in testCase)) return [element("p", {}, "This case holds personal details, so it is not published.")];
  if (testCase.source) return renderUnitTest(testCase, failure, remark);
  const isDrawn = Cases.drawing && !testCase.cut && testCase.input;
  const inputParts = isDrawn ? Cases.drawing.draw(testCase.input) : renderInput(testCase);
  const resultParts = [
    remark && element("p", { className: "down" }, remark),
    ...renderOutcome(testCase, failure),
    testCase.why && renderExplanation(testCase.why, testCase.interactive),
    testCase.disputed && element("p", { className: "aside" }, DISPUTED_MESSAGE),
    testCase.ruled && element("p", { className: "aside" }, "Staff set this answer by a ruling."),
    !testCase.interactive && renderReplay(testCase, failure, isDrawn),
    !failure && testCase.victims?.length > 0 && renderBrokenPrograms(testCase),
  ];
  const renderColumn = (parts) => element("div", {}, parts);
  return [element("div", { className: "halves" }, renderColumn(inputParts), renderColumn(resultParts))];
}

function renderUnitTest(testCase, failure, remark) {
  const source = createTextBlock("Test", testCase.input, { className: "source", showAll: true, tools: [createCopyButton(testCase.input, "the test")] });
  source.querySelector("pre").replaceChildren(...testCase.source.map(([className, text]) => element("span", { className }, text)));
  const { text, expected, withheld, difference = [], ending: termination, details = [] } = failure ?? {};
  const [summary, assertion] = difference;
  const { slug } = testCase.suite;
  const command = `unzip -o ${slug}.zip && (cd ${slug} && ${testCase.command})`;
  const parts = [
    remark && element("p", { className: "down" }, remark),
    (summary || termination) && element("p", { className: "down" }, summary ?? `It was ${termination}.`),
    assertion && createTextBlock("At", assertion, { className: "wrapped" }),
    (text || expected || withheld) &&
      element(
        "div",
        { className: "answers" },
        expected && createTextBlock("Expected", expected, { className: "wrapped expected" }),
        createTextBlock("Actual", text ?? "", { className: "wrapped got", placeholder: withheld }),
      ),
    ...details.map(([label, content]) => createTextBlock(label, content, { className: "wrapped" })),
    !testCase.unpublished &&
      slug &&
      element(
        "details",
        { className: "replay" },
        element("summary", {}, "Replay it"),
        element("p", {}, "Save the suite in your program's directory, and run the command there."),
        element("a", { className: "button", href: `${Cases.site}suites/${slug}.zip`, download: `${slug}.zip` }, `Save ${slug}.zip`),
        createTextBlock("Command", command, { className: "wrapped command", tools: [createCopyButton(command, "the command")] }),
      ),
    !failure && testCase.victims?.length > 0 && renderBrokenPrograms(testCase),
  ];
  return [source, ...parts];
}

function renderInput(testCase) {
  const { input, args, files = [] } = testCase;
  const tools = testCase.cut ? [] : [createCopyButton(input, "the input")];
  return [
    args && createTextBlock("Arguments", args),
    ...files.map(([name, text]) => createTextBlock(`File ${name}`, text)),
    (input || !(args || files.length)) && createTextBlock(testCase.cut ? "Input, in part" : "Input", input, { tools }),
  ];
}

function renderOutcome(testCase, failure) {
  const { text = "", difference = [], withheld, ending: termination, isRight, linesSkipped, expected, details = [] } = failure ?? {};
  const offsetSuffix = linesSkipped ? `, from line ${formatWithCommas(linesSkipped + 1)}` : "";
  const answers = element(
    "div",
    { className: Cases.drawing ? "answers short" : "answers" },
    "claimed" in testCase && createTextBlock("Its author expects", testCase.claimed, { className: "got" }),
    !testCase.interactive && "expected" in testCase && createTextBlock(`Expected${offsetSuffix}`, linesSkipped ? expected : testCase.expected, { className: "expected" }),
    failure && createTextBlock(`${testCase.interactive ? "Transcript" : "Got"}${offsetSuffix}`, text, { className: isRight ? "expected" : "got", placeholder: withheld }),
  );
  const prefix = isRight ? "The output is right, but the program ended badly" : "How it ended";
  return [
    answers,
    testCase.status && element("p", {}, `It must end with exit status ${testCase.status}.`),
    ...(testCase.outputs ?? []).map(([name, content]) => createTextBlock(`It must write ${name}`, content, { className: "expected" })),
    termination && element("p", { className: "ending down" }, `${prefix}: ${termination}.`),
    difference.length > 0 && createTextBlock("Difference", difference.join("\n"), { className: "wrapped" }),
    ...details.map(([label, content]) => createTextBlock(label, content, { className: "wrapped" })),
  ];
}

function renderExplanation(lines, isInteractive) {
  // What follows a colon is the arithmetic, which should not wrap.
  const renderLine = (text) => {
    const [, prefix = "", suffix] = text.match(/^(.*?: (?=.*=))?(.*)$/s);
    return element("p", {}, prefix, prefix ? element("span", {}, suffix) : suffix);
  };
  return element("div", { className: "why" }, element("h4", {}, isInteractive ? "How to read it" : "Why that answer is expected"), lines.map(renderLine));
}

function renderReplay(testCase, failure, isDrawn) {
  const dataUrl = `data:text/plain;charset=utf-8,${encodeURIComponent(testCase.input)}`;
  const href = testCase.stored ? `${Cases.root}inputs/${testCase.save}` : dataUrl;
  const program = failure?.command ?? Cases.command;
  // Use a subshell, so that stdin reaches every step of a compound command.
  const command = testCase.command.join(/[;&|\n]/.test(program) ? `( ${program} )` : program);
  const instructions = testCase.save ? "Save the case in your built program's directory, and run the command there." : "Run the command in your built program's directory.";
  return element(
    "details",
    { className: "replay" },
    element("summary", {}, "Replay it"),
    isDrawn && createTextBlock("Input", testCase.input, { showAll: true, tools: [createCopyButton(testCase.input, "the input")] }),
    element("p", {}, instructions, failure?.orderDependent && " This program is order-dependent, so it may fail only when given the whole suite."),
    testCase.save && element("a", { className: "button", href, download: testCase.save }, `Save ${testCase.save}`),
    createTextBlock("Command", command, { className: "wrapped command", tools: [createCopyButton(command, "the command")] }),
  );
}

function renderBrokenPrograms(testCase) {
  const details = element("details", {}, element("summary", {}, `Broke ${formatCount(testCase.victims.length, "program")}`));
  const renderChip = (program) => element("a", { href: Cases.getFailureUrl(program, testCase) }, program.name);
  const renderChips = () => element("div", { className: "chips" }, testCase.victims.map((row) => renderChip(Cases.programs[row])));
  details.addEventListener("toggle", () => details.append(renderChips()), { once: true });
  return details;
}
