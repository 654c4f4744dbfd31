import pytest
from bearings.layouts.dates import day_in, unclear


@pytest.mark.parametrize(
    "written",
    ["2026-03-23", "2026/3/23", "23.03.2026", "23/03/2026", "3/23/2026", "23rd MARCH 2026", "Mar. 23, 2026"],
)
def test_spellings_of_one_day(written):
    assert day_in(f"Done ({written}).") == "2026-03-23"
    assert unclear("a.md", 1, written) == ()


@pytest.mark.parametrize("written", ["v1.2.2026", "market 23, 2026", "12026-03-23", "soon"])
def test_what_is_no_date(written):
    assert (day_in(written), unclear("a.md", 1, written)) == ("", ())


def test_a_date_with_two_readings_is_not_guessed():
    assert (day_in("04/03/2026"), day_in("04/04/2026"), day_in("04.03.2026")) == (
        "",
        "2026-04-04",
        "2026-03-04",
    )
    assert "2026-03-04 or 2026-04-03" in unclear("a.md", 1, "04/03/2026")[0].message
