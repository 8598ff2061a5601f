import openpyxl
import pytest

from nearkin import read_table
from nearkin.files.tables import read_sheet


@pytest.fixture
def saved(tmp_path):
    def save(merged=None, **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        if merged:
            sheet.merge_cells(merged)
        book.save(tmp_path / "t.xlsx")
        return tmp_path / "t.xlsx"

    return save


def test_the_sheet_is_the_one_with_the_target_or_the_one_named(saved):
    path = saved(notes=[["Read me"]], empty=[], old=[["a", "b"], [1, 2]], new=[["a", "kind"], [3, "x"]])
    assert read_table(path).rows() == [(1, 2)]
    assert read_table(path, target="Kind").rows() == read_table(path, sheet="NEW").rows() == [(3, "x")]
    assert "'old', one of 3" in read_sheet(path).grid.remarks[0]
    with pytest.raises(ValueError, match="the sheets are 'notes', 'empty'"):
        read_table(path, sheet="newest")


def test_an_error_cell_is_named_by_its_row(saved):
    with pytest.raises(ValueError, match=r"row 4, column 'x': '#DIV/0!' is not a number"):
        read_table(saved(data=[["x", "y"], [1.5, "a"], [], ["#DIV/0!", "b"], [2.5, "c"]]))


def test_whole_numbers_are_classes_without_a_point_and_years_are_names(saved):
    sheet = read_sheet(saved(data=[[2023, "kind"], [1.5, 1], [2.5, None], [3.5, 20]]))
    assert sheet.cells.columns == ["2023", "kind"]
    assert sheet.labels("kind").to_list() == ["1", None, "20"]


def test_a_class_merged_down_its_rows_labels_them_all(saved):
    path = saved("B2:B3", data=[["x", "kind"], [1, "a"], [2, None], [3, None]])
    assert read_table(path)["kind"].to_list() == ["a", "a", None]


def test_a_row_of_totals_is_refused(saved):
    with pytest.raises(ValueError, match="row 4: this is a row of totals"):
        read_table(saved(data=[["name", "x"], ["a", 1], ["b", 2], ["Total", 3]]))
