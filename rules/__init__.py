"""The rules of Scrabble: board, referee, fairness audit and typical bugs."""
