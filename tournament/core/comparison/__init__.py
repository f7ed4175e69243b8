"""Compare an output with the expected output, and describe the first difference."""

from tournament.core.comparison.comparison import CompareMode, Comparison
from tournament.core.comparison.text import quote_text

__all__ = ["CompareMode", "Comparison", "quote_text"]
