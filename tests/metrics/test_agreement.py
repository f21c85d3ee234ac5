from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from multimodal_dialogue.metrics.agreement import coder_agreement, cohens_kappa
from multimodal_dialogue.timeline import LABELS

CODING = st.lists(st.fixed_dictionaries({"label": st.sampled_from(LABELS), "start": st.floats(0, 60)}), max_size=9)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3))))
def test_kappa_is_scikit_learns(pairs):
    pairs += [(0, 1)]
    assert cohens_kappa(Counter(pairs)) == pytest.approx(cohen_kappa_score(*zip(*pairs, strict=True)))


@given(CODING, CODING)
def test_the_order_of_the_coders_changes_nothing(first, second):
    forward, backward = coder_agreement([first], [second], [60]), coder_agreement([second], [first], [60])
    assert (forward["kappa"], len(forward["disagreements"])) == (backward["kappa"], len(backward["disagreements"]))
    assert coder_agreement([first], [first], [60])["kappa"] == (1 if first else None)


def test_each_kind_of_disagreement():
    competitive, cooperative, verbal, _ = LABELS
    first = [(verbal, 1, "A"), (competitive, 5, "A"), (verbal, 9, "A"), (competitive, 20, "B"), ("unscored", 30, "B")]
    second = [
        (verbal, 1.4, "B"),
        (cooperative, 5, "A"),
        (verbal, 15, "A"),
        ("interruption", 20, "B"),
        (verbal, 30, "B"),
    ]
    codings = ([[dict(zip(("label", "start", "speaker"), e, strict=True)) for e in side]] for side in (first, second))
    result = coder_agreement(*codings, [100])
    kinds = [(entry["start"], entry["kind"]) for entry in result["disagreements"]]
    assert kinds == [(1, "speaker"), (5, "label"), (9, "only first"), (15, "only second")]
    assert result["kappa_by_family"] == {"interruption": 1, verbal: pytest.approx((0.98 - 0.9608) / (1 - 0.9608))}
