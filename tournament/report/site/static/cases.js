// The class's cases, loaded a suite at a time. A case is identified by its index across all suites.
"use strict";

const Cases = {
  root: document.currentScript.dataset.root, // base URL of the data
  site: document.currentScript.dataset.site, // base URL of the pages that cards link to
  query: document.currentScript.dataset.round ? `?round=${document.currentScript.dataset.round}` : "",
  loadPromises: new Map(),
  casesByStart: new Map(),

  // Called by data/index.js.
  describe({ programs, suites, verdicts, drawing, command }) {
    this.programs = programs.map(([name, slug]) => ({ name, slug }));
    this.suites = suites.map(([name, slug, start]) => ({ name, slug, start }));
    this.verdicts = verdicts;
    this.drawingData = drawing;
    this.command = command;
  },

  // Called by the script of a kind that draws its cases.
  drawWith({ draw, key }) {
    this.drawing = { draw: (input) => draw(input, this.drawingData), key: () => key?.(this.drawingData) ?? "" };
  },

  // Called by each suite's script.
  receive(start, cases) {
    this.casesByStart.set(start, cases);
  },

  // Return the suite that contains the case at `index`, by binary search.
  findSuite(index) {
    let [low, high] = [0, this.suites.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.suites[middle].start <= index) low = middle;
      else high = middle - 1;
    }
    return this.suites[low];
  },

  async loadSuiteCases(suite) {
    if (!this.loadPromises.has(suite)) this.loadPromises.set(suite, loadScript(`${this.root}data/${suite.slug}.js`));
    await this.loadPromises.get(suite);
    return this.casesByStart.get(suite.start);
  },

  async loadCase(index) {
    const suite = this.findSuite(index);
    return { suite, ...(await this.loadSuiteCases(suite))[index - suite.start] };
  },

  // Return the index of case `number` of suite `slug`, or -1. URLs use these, as they are stable across runs.
  async findCaseIndex(slug, number) {
    const suite = this.suites.find((candidate) => candidate.slug === slug);
    const offset = suite ? (await this.loadSuiteCases(suite)).findIndex((testCase) => testCase.number === number) : -1;
    return offset < 0 ? -1 : suite.start + offset;
  },

  getCaseUrl(testCase) {
    return `${this.site}cases/${testCase.suite.slug}.html${this.query}#case-${testCase.number}`;
  },

  getFailureUrl(program, testCase) {
    return `${this.site}entrants/${program.slug}.html${this.query}#failure=${testCase.suite.slug}/${testCase.number}`;
  },
};
