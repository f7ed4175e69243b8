"""A checker as a student might write it. The benchmarks fill in its faults and its `main`."""

import re
import zlib

FAULT = ""
CRASH_SALT = None  # with a salt, it crashes on one case in a hundred
ANSWERS_AT_THE_END = False

QUARTER = "T..d...T .D...t.. ..D...d. d..D...d ....D... .t...t.. ..d...d. T..d...D".split()
POINTS = (1, 3, 3, 2, 1, 4, 2, 4, 1, 8, 5, 1, 3, 1, 1, 3, 10, 1, 1, 1, 1, 4, 4, 8, 4, 10)
VALUES = dict(zip("ABCDEFGHIJKLMNOPQRSTUVWXYZ", POINTS, strict=True))


def score(rows, play, lexicon):
    new = {(int(row) - 1, int(column) - 1): tile for row, column, tile in play}

    def get_board_tile(r, c):
        return rows[r][c] if 0 <= r < 15 and 0 <= c < 15 and rows[r][c] != "." else None

    def find_word_squares(r, c, dr, dc):
        while (r - dr, c - dc) in new or get_board_tile(r - dr, c - dc):
            r, c = r - dr, c - dc
        squares = []
        while (r, c) in new or get_board_tile(r, c):
            squares.append((r, c))
            r, c = r + dr, c + dc
        return squares

    if not new or len(new) != len(play):
        return None
    if any(not (0 <= r < 15 and 0 <= c < 15) or get_board_tile(r, c) for r, c in new):
        return None
    dr, dc = (0, 1) if len({r for r, _ in new}) == 1 else (1, 0)
    main = find_word_squares(*min(new), dr, dc)
    words = [w for w in (main, *(find_word_squares(r, c, dc, dr) for r, c in new)) if len(w) > 1]
    touches = (7, 7) in new or any(square not in new for w in words for square in w)
    if not words or not touches or not set(new) <= set(main):
        return None
    total = 50 if len(new) == 7 and FAULT != "no bingo" else 0
    for squares in words:
        points, factor, text = 0, 1, ""
        for r, c in squares:
            tile = new.get((r, c)) or rows[r][c]
            premium = QUARTER[min(r, 14 - r)][min(c, 14 - c)] if (r, c) in new else "."
            value = VALUES.get(tile.upper() if FAULT == "blanks score" else tile, 0)
            points += value * {"d": 2, "t": 3}.get(premium, 1)
            factor *= {"D": 2, "T": 3}.get(premium, 1)
            text += tile
        if text.lower() not in lexicon and (squares is main or FAULT != "crossings unchecked"):
            return None
        total += points * factor
    return total


def print_answers(text, lexicon):
    answers = []
    for board, play in re.findall(r"([^(]+)(\(.*\))", text):
        if CRASH_SALT is not None and zlib.crc32(play.encode()) * CRASH_SALT % 10007 % 100 == 0:
            raise IndexError
        points = score(board.split(), re.findall(r"(\d+) (\d+) (\w)", play), lexicon)
        (answers.append if ANSWERS_AT_THE_END else print)("illegal" if points is None else points)
    if answers:
        print(*answers, sep="\n")
