from scorers.coordinate_search import coordinate_search


def along(key):
    return lambda best: (best | {key: best[key] + step} for step in (1, -1))


def test_each_coordinate_is_climbed_to_its_peak_and_nothing_is_scored_twice():
    asked = []

    def score(point):
        asked.append((point["x"], point["y"]))
        return -((point["x"] - 3) ** 2) - (point["y"] + 2) ** 2

    assert coordinate_search({"x": 0, "y": 0}, map(along, "xy"), score) == ({"x": 3, "y": -2}, 0)
    assert asked == [(0, 0), (1, 0), (2, 0), (3, 0), (4, 0), (3, 1), (3, -1), (3, -2), (3, -3)]


def test_a_list_of_values_is_searched_past_a_dip_and_a_small_gain_is_no_reason_to_move():
    scores = {0: 5, 1: 6, 2: 0, 3: 9, 4: 9.05}
    assert coordinate_search(0, [lambda _: scores], scores.get, least_gain=0.1) == (3, 9)
    assert coordinate_search(0, [lambda _: scores], scores.get, deadline=0) == (0, 5)
