import pytest

from nearkin.columns.tokens import count_tokens


def tokens(text, spelled=False):
    row = count_tokens(["before", text, None], spelled)[[1]]
    return dict(zip(row.indices.tolist(), row.data.tolist(), strict=True))


@pytest.mark.parametrize(
    ("text", "counts"), [("a b a", [1, 2]), ("win!!", [1, 2]), ("退款", [1, 1]), ("", []), ("\ud800", [1])]
)
def test_words_signs_and_ideographs_are_counted(text, counts):
    assert sorted(tokens(text).values()) == counts


def test_case_spacing_and_unicode_form_do_not_matter():
    assert tokens("Cafe\u0301  NOIR\n", True) == tokens("café noir", True)


def test_runs_of_characters_tie_spellings_and_numbers_of_one_shape():
    assert len(tokens("call", True)) == 1 + 4 + 3
    assert len(tokens("0800123", True).keys() ^ tokens("0999876", True).keys()) == 2
