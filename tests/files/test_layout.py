"""Further header rows, notes, encodings, and the flags for what a file cannot say."""

import pytest

from glassformer.common.errors import InputError
from glassformer.files import opening
from glassformer.files.options import FileOptions

ANSWERS = "".join(f"{101 + k},{20 + k},{'Yes' if k % 3 else 'No'}\n" for k in range(24))
HEADER = "id,age,return\n"
QUESTIONS = 'Response ID,"How old are you,\nin years?",Would you come again?\n'
IMPORT_IDS = ",".join(f'"{{""ImportId"":""QID{k}""}}"' for k in range(3)) + "\n"
BELOW_THE_HEADER = {
    "Qualtrics": QUESTIONS + IMPORT_IDS,
    "Qualtrics, of old": QUESTIONS,
    "SurveyMonkey": ",Open-Ended Response,Response\n",
    "SurveyMonkey, one question": ",,Response\n",
    "questions and kinds": QUESTIONS + ",Number,Choice\n",
    "no units": "-,-,\n",
    "one unit": ",years,\n",
}


@pytest.mark.parametrize("form", BELOW_THE_HEADER)
def test_further_header_rows_are_skipped(table, form):
    found = table(HEADER + BELOW_THE_HEADER[form] + ANSWERS, expected=["return"])
    assert found.equals(table(HEADER + ANSWERS))
    assert "below the header, from line 2" in found.attrs["notes"]


def test_a_survey_of_one_answer(table):
    found = table(HEADER + QUESTIONS + IMPORT_IDS + "101,20,No\n", expected=["age"])
    assert found.to_numpy().tolist() == [["101", "20", "No"]]


def test_a_question_of_several_columns_is_named_from_below(table):
    found = table("id,return,Which?,\n,Response,Tea,Milk\n" + "7,No,Tea,\n8,Yes,,Milk\n" * 6)
    assert (list(found), len(found)) == (["id", "return", "Which?", "Milk"], 12)


def test_questions_above_words_alone_are_refused_with_the_flag(table):
    content = "q1,q2\nDo you smoke?,Do you drink?\n" + "Yes,No\nNo,Yes\n" * 9
    with pytest.raises(InputError, match=r"'Do you smoke\?'.*--skip-rows 2\."):
        table(content)
    assert len(table(content, skip_rows=["2"])) == 18


@pytest.mark.parametrize("first", ["100,19,Response", "100,unknown,Maybe", "NA,NA,Yes", "NA,NA,NA"])
def test_an_odd_first_row_is_still_data(table, first):
    assert len(table(f"{HEADER}{first}\n{ANSWERS}")) == 25


def test_a_first_row_of_declared_markers_is_data(table):
    assert len(table(f"{HEADER}n.d.,n.d.,\n{ANSWERS}", na=["n.d."])) == 25


def test_notes_in_a_column_of_their_own(table):
    rows = "".join(f'\t"Ohio"\t{2000 + k}\t{50 + k}\n' for k in range(20))
    notes = (
        '"---"\n"Dataset: Deaths, 1999-2020"\n"Query Parameters:"\n"---"\n"Caveats:"\n"1. None"\n'
    )
    assert len(table('"Notes"\t"State"\t"Year"\t"Deaths"\n' + rows + notes)) == 20


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_skipped_lines_leave_the_others_their_numbers(tmp_path, monkeypatch, line_end):
    monkeypatch.setattr(opening, "_PIECE_BYTES", 61)
    content = '"a;b;c\n1,2,3\n' + HEADER + ANSWERS + "bad,bad,bad,bad\n" + ANSWERS + "1,2,3,4\n"
    (path := tmp_path / "t").write_bytes(content.replace("\n", line_end).encode())
    skipped = (range(1, 3), range(28, 29))
    with (
        pytest.raises(InputError, match="too many cells on line 53"),
        opening.open_chunks(path, FileOptions(skip_rows=skipped)),
    ):
        pass
    with opening.open_chunks(path, FileOptions(skip_rows=(*skipped, range(53, 10**9)))) as chunks:
        assert sum(chunk.n_rows for chunk in chunks) == 48


@pytest.mark.parametrize("rows", ["0", "two", "3-2", "2,", "-1"])
def test_rows_to_skip_are_numbers_from_one(table, rows):
    with pytest.raises(InputError, match="--skip-rows takes line numbers"):
        table(HEADER + ANSWERS, skip_rows=[rows])


@pytest.mark.parametrize(
    ("encoding", "city"),
    [("windows-1251", "Москва"), ("gbk", "北京"), ("windows-1250", "Plzeň"), ("utf-16-le", "Köln")],
)
def test_an_encoding_is_read_when_it_is_named(table, encoding, city):
    found = table(f"size,city\n1,{city}\n2,Oslo\n".encode(encoding), encoding=encoding)
    assert (found["city"][0], found.attrs["notes"]) == (city, "")


@pytest.mark.parametrize(
    ("encoding", "cause"),
    [(None, "not text in Windows-1252.*--encoding"), ("utf-8", "not text in utf-8")]
    + [(name, "There is no encoding") for name in ("klingon", "base64")],
)
def test_an_encoding_that_cannot_be_right_is_refused(table, encoding, cause):
    with pytest.raises(InputError, match=cause):
        table("size,city\n1,Piešťany\n".encode("cp1250"), encoding=encoding)
