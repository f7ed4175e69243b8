from itertools import islice

import pytest

from rules.games import generate_positions
from rules.lexicon import get_default_words_path, load_words
from rules.referee import Referee


@pytest.fixture(scope="session")
def words():
    return load_words(get_default_words_path())


@pytest.fixture(scope="session")
def referee(words):
    return Referee(words)


@pytest.fixture(scope="session")
def generated_positions(referee):
    return list(islice(generate_positions(referee, seed=1), 4000))
