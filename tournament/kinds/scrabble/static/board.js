// A Scrabble board, drawn from a case in its canonical form.
"use strict";

const BOARD_SIZE = 15;
const getPremiumClass = (name) => name.replace(" ", "-");

function drawBoard(input, board) {
  const lines = input.split("\n");
  const placements = [...lines[BOARD_SIZE].matchAll(/(\d+) (\d+) (\w)/g)];
  const drawAxisLabel = (label) => element("div", { className: "axis" }, label);
  const numbers = Array.from({ length: BOARD_SIZE }, (_, index) => index + 1);
  const grid = element("div", { className: "squares" }, drawAxisLabel(""), numbers.map(drawAxisLabel));
  const squares = new Map();
  for (const row of numbers) {
    grid.append(drawAxisLabel(row));
    for (const column of numbers) {
      const square = drawSquare(row, column, board);
      const tile = lines[row - 1][column - 1];
      if (tile !== ".") square.replaceChildren(drawTile(tile, board));
      squares.set(`${row} ${column}`, square);
      grid.append(square);
    }
  }

  const warnings = [];
  for (const [placement, row, column, letter] of placements) {
    const square = squares.get(`${row} ${column}`);
    if (!square) {
      warnings.push(`(${placement}) is off the board.`);
      continue;
    }
    const [tile, existingTile] = [drawTile(letter, board), square.querySelector(".tile")];
    tile.classList.add("played");
    if (existingTile) {
      tile.classList.add("clash");
      warnings.push(`(${placement}) lands on ${existingTile.textContent}.`);
    }
    square.replaceChildren(tile);
  }
  grid.setAttribute("role", "img");
  grid.setAttribute("aria-label", `A board with the play ${lines[BOARD_SIZE]}`);
  const warningNote = warnings.length > 0 && element("small", {}, warnings.join(" "));
  return element("div", { className: "board" }, grid, warningNote);
}

function drawSquare(row, column, board) {
  const name = board.names[board.premiums[(row - 1) * BOARD_SIZE + column - 1]];
  const initials = name.includes(" ") && name.replace(/(\w)\w* ?/g, "$1").toUpperCase();
  const isCentre = row === column && 2 * row === BOARD_SIZE + 1;
  const title = `row ${row}, column ${column}: ${name}`;
  return element("div", { className: `square ${getPremiumClass(name)}`, title }, isCentre ? "★" : initials);
}

function drawTile(letter, board) {
  // A blank is written in lower case, but is drawn as a capital, since an l would read as an I.
  const tile = element("span", { className: "tile" }, letter.toUpperCase());
  tile.dataset.value = board.values[letter] ?? 0;
  tile.classList.toggle("blank", letter !== letter.toUpperCase());
  return tile;
}

function drawLegend(board) {
  const premiums = Object.values(board.names).filter((name) => name.includes(" "));
  const entries = [["new", "the play"], ["round", "a blank"], ...premiums.map((name) => [getPremiumClass(name), name])];
  entries.push(["corner double-word", "a premium under a tile"]);
  const drawEntry = ([className, label]) => element("span", {}, element("i", { className }), label);
  return element("p", { className: "key" }, entries.map(drawEntry));
}

Cases.drawWith({ draw: drawBoard, key: drawLegend });
