import numpy as np
import pytest
from sklearn import metrics

from multimodal_dialogue.metrics import StyleMetric, earth_movers_distance, proxy_a_distance


@pytest.mark.parametrize("names", [["a", "b", "c", "d"], [0, 1, 2, 3]])
def test_the_figures_agree_with_scikit_learn(names):
    rng = np.random.default_rng(0)
    true, said = ([names[i] for i in rng.choice(4, 60, p=p)] for p in ([0.5, 0.2, 0.2, 0.1], [0.4, 0.4, 0.2, 0]))
    result = StyleMetric().compute(predictions=said, references=true)
    macro = metrics.precision_recall_fscore_support(true, said, average="macro", zero_division=0)
    weighted = metrics.precision_recall_fscore_support(true, said, average="weighted", zero_division=0)
    assert [result[name] for name in ("precision", "recall", "f1")] == pytest.approx(macro[:3])
    assert [result["weighted_precision"], result["weighted_f1"]] == pytest.approx([weighted[0], weighted[2]])
    assert result["accuracy"] == pytest.approx(metrics.accuracy_score(true, said))
    assert result["confusion"] == metrics.confusion_matrix(true, said).tolist()
    assert result["f1_interval"][0] < result["f1"] < result["f1_interval"][1]


def test_distances_run_from_the_same_set_to_orthogonal_ones():
    points = np.random.default_rng(0).random((40, 3)) + 1
    first, second = np.c_[points, 0 * points], np.c_[0 * points, points]
    assert earth_movers_distance(first, 3 * first[::-1]) == pytest.approx(0, abs=1e-6)
    assert earth_movers_distance(first, second) == pytest.approx(np.sqrt(2))
    assert (proxy_a_distance(first, first), proxy_a_distance(first, second)) == (0, 2)
