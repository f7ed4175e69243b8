"""Split source code into highlighted runs, which a page renders as text and never as HTML."""

import functools
import itertools

lazy from pygments import lexers
lazy from pygments.lexer import Lexer

_CLASS_BY_TOKEN_TYPE = {
    "Comment": "comment",
    "Keyword": "keyword",
    "Literal": "literal",
    "Operator.Word": "keyword",
    "Name.Decorator": "keyword",
    "Name.Function": "definition",
}


def highlight_source(source: str, language: str) -> list[tuple[str, str]]:
    """Return (CSS class, text) pairs whose texts join to `source`. `language` names a lexer."""
    tokens = _get_lexer(language).get_tokens(source)
    runs = itertools.groupby(tokens, lambda token: _get_css_class(str(token[0])))
    return [(css_class, "".join(text for _, text in run)) for css_class, run in runs]


@functools.cache
def _get_lexer(language: str) -> Lexer:
    return lexers.get_lexer_by_name(language, stripnl=False, ensurenl=False)


@functools.cache
def _get_css_class(token_type: str) -> str:
    prefixes = (p for p in _CLASS_BY_TOKEN_TYPE if token_type.startswith(f"Token.{p}"))
    return _CLASS_BY_TOKEN_TYPE.get(next(prefixes, ""), "")
