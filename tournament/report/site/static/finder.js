// Navigate to a case's card, given the mark on a downloaded case, or its author and number.
"use strict";

const MARK = /\bby-([a-z0-9-]+?)-case-(\d+)(?:-[a-z]+)?\b/;
const AUTHOR_AND_NUMBER = /^(.*?)(?:\bcase\b)?[\s,#]*(\d+)\s*$/i;

const finder = document.getElementById("finder");
finder?.addEventListener("submit", (event) => {
  event.preventDefault();
  const query = finder.elements.mark.value;
  const [, author = "", number] = query.match(MARK) ?? query.match(AUTHOR_AND_NUMBER) ?? [];
  const normalizeName = (text) => extractPlainWords(text).join("");
  const links = [...document.querySelectorAll("#suites .name a")];
  const getSlug = (link) => link.pathname.match(/([^/]*)\.html$/)[1];
  const exactMatches = links.filter((link) => [link.textContent, getSlug(link)].some((name) => normalizeName(name) === normalizeName(author)));
  const matches = exactMatches.length ? exactMatches : links.filter((link) => createNameMatcher(author)(link.textContent));
  if (number && matches.length === 1) location.href = `${matches[0].href}#case-${Number(number)}`;
  else if (!number || !normalizeName(author)) finder.elements.error.value = "Give a mark, or an author and then a number.";
  else finder.elements.error.value = `${matches.length ? "Several authors match" : "No author matches"} that name.`;
});
