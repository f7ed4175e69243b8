import pytest

from rules import lexicon
from rules.lexicon import WordListError, load_words


def test_the_default_list(words):
    assert len(words) == 188_378
    assert "HORN" in words


@pytest.mark.parametrize(
    "content",
    [
        b"at\ncat\nhorn\n",
        b"AT\r\nCat\r\nhorn",
        b"at\rcat\rhorn\r",
        "at\ncat\nhorn\n".encode("utf-8-sig"),
        "at\r\ncat\r\nhorn\r\n".encode("utf-16"),
        b"# our list\n\n at \ncat\t# a pet\nhorn\n",
        b"Club words (2019). 3 words.\n\nat\ncat\nhorn\n",
        b"CLUB word list\n\nAT\nCAT\nHORN\n",
        b'"at",\n"cat",\n"horn",\n',
        b"at,10\ncat,4\nhorn,1\n",
        b"word,count\nat,10\ncat,4\nhorn,1\n",
        b"AT in the position of [prep]\nCAT a pet [n -S]\nHORN\ta bony growth\n",
        "at\ncat\ncat's\ncaf\xe9\nhorn\nstra\xdfe\nice cream\nat\n".encode(),
    ],
)
def test_common_word_list_formats_are_parsed(tmp_path, content):
    (tmp_path / "list").write_bytes(content)
    assert load_words(tmp_path / "list") == {"AT", "CAT", "HORN"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "list: no word"),
        (b"# nothing\n", "list: no word"),
        (b"PK\x03\x04\0\0words", "list: not a text file"),
        (b"\nat cat horn\n", "list:2: several words"),
        (b"1,at\n2,cat\n", "list:1: "),
        (b"1\n2\nat\n", "list:1: most lines"),
        (b"at\n" * 400, "at most"),
    ],
)
def test_invalid_word_list_is_rejected(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(lexicon, "MAX_BYTES", 1000)
    (tmp_path / "list").write_bytes(content)
    with pytest.raises(WordListError, match=message):
        load_words(tmp_path / "list")


def test_missing_word_list_is_rejected(tmp_path):
    with pytest.raises(WordListError, match="nowhere: can't read"):
        load_words(tmp_path / "nowhere")
