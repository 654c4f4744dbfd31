from itertools import combinations

from bearings.server.board.layering import BOX_HEIGHT, BOX_WIDTH, draw
from hypothesis import given
from hypothesis import strategies as st

NAMES = st.sampled_from("abcdefghijklmnop")


@given(st.dictionaries(NAMES, st.lists(NAMES, max_size=4)))
def test_any_graph_is_drawn_whole_with_no_box_on_another(needs):
    drawing = draw(needs)
    corners = drawing.corners
    assert corners.keys() == needs.keys()
    for x, y in corners.values():
        assert 0 <= x <= drawing.width - BOX_WIDTH and 0 <= y <= drawing.height - BOX_HEIGHT
    for (x, y), (other_x, other_y) in combinations(corners.values(), 2):
        assert abs(x - other_x) > BOX_WIDTH or abs(y - other_y) > BOX_HEIGHT
    assert all(arrow.source in needs[arrow.target] for arrow in drawing.arrows)


def test_work_flows_to_the_right_and_implied_arrows_are_left_out():
    drawing = draw({"c": ["a", "b"], "b": ["a"], "a": ["unknown"]})
    assert sorted(drawing.corners, key=drawing.corners.get) == ["a", "b", "c"]
    assert {(arrow.source, arrow.target) for arrow in drawing.arrows} == {("a", "b"), ("b", "c")}


def test_a_long_chain_runs_down_the_page():
    drawing = draw({str(n): [str(n - 1)] for n in range(30)})
    assert drawing.width < 2 * BOX_WIDTH
    assert sorted(drawing.corners, key=drawing.corners.get) == [str(n) for n in range(30)]


def test_a_cycle_is_marked():
    arrows = draw({"a": ["c"], "b": ["a"], "c": ["b"]}).arrows
    assert sorted(arrow.closes_cycle for arrow in arrows) == [False, False, True]
