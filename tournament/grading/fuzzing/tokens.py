"""Split an input into typed tokens, and propose other values of the same type."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal, localcontext
from enum import Enum, auto
from random import Random
from string import ascii_lowercase, punctuation
from typing import NamedTuple

STRING_PATTERN = r'(?<!\\)"(?:\\.|[^"\\\n])*+"'
_TOKEN = re.compile(
    rf"(?P<KEY>{STRING_PATTERN}(?=\s*:))|(?P<STRING>{STRING_PATTERN})"
    r"|(?P<NUMBER>(?:(?<![\w)\]])-)?[0-9]{1,1000}(?:\.[0-9]{1,100})?(?!\w))"
    r"|(?P<WORD>\w+)|(?P<OPERATOR>(?<!\S)[-+*/%<>=!&|^]+(?!\S))"
)
_CHARACTER = re.compile(r"\\.|.")  # an escape sequence is one character
_BOUNDARIES = (9, 10, 60, 99, 100, 127, 255, 256, 999, 1000, 32767, 65536, 10**6, 10**9, 2**31 - 1)
LONG_LENGTHS = (10, 16, 20, 32, 50, 64, 79, 80, 99, 100, 128, 200, 256, 1000)


class TokenType(Enum):
    NUMBER = auto()
    WORD = auto()
    OPERATOR = auto()
    STRING = auto()
    KEY = auto()  # of a JSON object; never changed


class Token(NamedTuple):
    type: TokenType
    start: int
    stop: int
    text: str


def split_tokens(text: str) -> list[Token]:
    """Return the tokens of `text`, without whitespace, brackets and other punctuation."""
    return [
        Token(TokenType[match.lastgroup or ""], *match.span(), match[0])
        for match in _TOKEN.finditer(text)
    ]


def mutate_number(text: str, neighbours: Sequence[str], seen: Sequence[str], random: Random) -> str:
    """Return another number for `text`.

    `neighbours` are the numbers of the same input, and `seen` those of the same field in any input.
    """
    choice = max(random.randrange(-3, 14), 0)  # most bugs are at 0, 1 or -1, which is choice 0
    if choice == 13:
        return _mutate_digits(text, seen, random)
    with localcontext(prec=3000):  # exact for the longest token
        value = _compute_number(
            choice, Decimal(text), Decimal(random.choice(neighbours)), seen, random
        )
        if not any("." in number for number in seen):
            value = Decimal(int(value))
        return f"{value or abs(value):f}"  # never "-0"


def _compute_number(
    choice: int, value: Decimal, other: Decimal, seen: Sequence[str], random: Random
) -> Decimal:
    example = random.choice(seen)
    decimal_digits = len(example.partition(".")[2])
    unit = Decimal(1).scaleb(-decimal_digits)
    low, high = sorted(int(Decimal(random.choice(seen))) for _ in range(2))
    sign = random.choice((1, 1, -1))
    match choice:
        case 0:
            return Decimal(random.choice((0, 0, 1, 1, -1, -1, 2)))
        case 1:
            return other
        case 2:
            return other + sign * unit
        case 3:
            return value + sign * random.choice((1, 1, 2))
        case 4:
            return -value
        case 5:
            return Decimal(example)
        case 6:
            return Decimal(example) + random.choice((-1, 1)) * unit
        case 7 | 8:
            return random.randint(low, high) + random.randrange(10**decimal_digits) * unit
        case 9:
            return sign * random.randrange(10 ** random.randint(1, 6)) * unit
        case 10:
            return Decimal(sign * (random.choice(_BOUNDARIES) + random.choice((-1, 0, 0, 1))))
        case 11:
            return other * random.choice((-1, 2, 3, 10, random.randint(2, 30)))
        case _:
            return value - value % random.choice((10, 100))


def choose_boundary(seen: Sequence[str], constants: Sequence[int], random: Random) -> str:
    """Return an end of the range of `seen`, or one of `constants` or its multiple in that range."""
    values = [int(number.partition(".")[0]) for number in seen]
    low, high = min(values), max(values)
    nearby = sorted(constant for constant in constants if low - 1 <= constant <= high + 1)
    if nearby and random.random() < 0.85:
        return str(random.choice((nearby[0], nearby[-1], *random.choices(nearby, k=2))))
    if (divisors := [c for c in constants if 1 < c < high]) and random.random() < 0.7:
        divisor = random.choice(divisors)
        return str(random.randint(low, high) // divisor * divisor)
    return str(random.choice((low, high)))


def _mutate_digits(text: str, seen: Sequence[str], random: Random) -> str:
    """Edit the integer part of `text` as a string. Keep leading zeros only if `seen` has some."""
    digits, point, fraction = text.removeprefix("-").partition(".")
    digits = mutate_characters(digits, "00123456789", random) or "0"
    if not any(re.match("-?0[0-9]", number) for number in seen):
        digits = digits.lstrip("0") or "0"
    # Only a course that has numbers beyond 64 bits is given such numbers.
    digits = digits[: 1000 if max(map(len, seen)) > 20 else max(*map(len, seen), 9)]
    return "-" * text.startswith("-") + digits + point + fraction


def mutate_characters(text: str, alphabet: Sequence[str], random: Random) -> str:
    """Return `text` after one edit, which may insert characters of `alphabet`. It may be empty."""
    characters = _CHARACTER.findall(text)
    index = random.choice((0, len(characters), *[random.randint(0, len(characters))] * 2))
    head, tail, inserted = characters[:index], characters[index:], [random.choice(alphabet)]
    match random.randrange(10):
        case 0:
            characters = head + inserted + tail
        case 1:
            characters = head + tail[1:]
        case 2 | 3:
            characters = head + inserted + tail[1:]
        case 4:
            characters = random.choice((head, tail, inserted))
        case 5:
            characters = head + tail[:1] * random.randint(1, 3) + tail
        case 6:
            characters += random.choice(([], inserted)) + characters[::-1]
        case 7:
            characters = head + [c if c[0] == "\\" else c.swapcase() for c in tail[:1]] + tail[1:]
        case 8:
            characters = random.choices(alphabet, k=random.randint(1, len(characters) + 2))
        case _:
            length = random.choice(LONG_LENGTHS) - random.randrange(2)
            characters = ((characters or inserted) * length)[:length]
    return "".join(characters)


def build_alphabet(texts: Sequence[str]) -> list[str]:
    """Return the characters of `texts`, and the other ASCII characters of the same classes."""
    characters = {character for text in texts for character in _CHARACTER.findall(text)}
    letters = ascii_lowercase if not characters or any(map(str.islower, characters)) else ""
    letters += ascii_lowercase.upper() * any(map(str.isupper, characters))
    boundary_letters = [letter for letter in letters if letter in "azAZ"]
    has_punctuation = any(character in "!?.,;:" for character in characters)
    symbols = [symbol for symbol in punctuation if has_punctuation and symbol not in '"\\']
    return [*sorted(characters) * 2, *letters, *boundary_letters * 2, *symbols]


def iter_simpler_values(token: Token) -> Iterator[str]:
    """Yield replacements for `token` that are likely to be shorter, the simplest first."""
    text = token.text
    if token.type is TokenType.NUMBER:
        sign, integer = "-" * text.startswith("-"), text.partition(".")[0]
        yield from ("0", "1", f"{sign}1", integer)
        digits = integer.removeprefix("-")
        for part in (digits[: len(digits) // 2], digits[len(digits) // 2 :], digits[:-1]):
            yield sign + (part.lstrip("0") or "1")
    elif token.type in (TokenType.WORD, TokenType.STRING):
        quote = '"' * (token.type is TokenType.STRING)
        characters = _CHARACTER.findall(text.removeprefix(quote).removesuffix(quote))
        half = len(characters) // 2
        parts = (characters[:half], characters[half:], characters[1:-1], characters[:-1])
        yield from (quote + "".join(part) + quote for part in (*parts, characters[1:]) if part)
