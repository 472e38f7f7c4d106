import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import glassformer as gf

TRAINING = gf.Training(max_epochs=6, learning_rate=0.01)
ESTIMATORS = [
    gf.NAMformerRegressor(n_bags=1, training=TRAINING, random_state=0),
    gf.NAMformerClassifier(n_bags=1, training=TRAINING, random_state=0),
    gf.GAMformerRegressor(),
    gf.GAMformerClassifier(),
]
EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": (
        "Weights are relative, so that rescaling them changes nothing. A weight of two is "
        "therefore not the evidence of two rows."
    ),
}


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=lambda _: EXPECTED_FAILURES)
@pytest.mark.slow
def test_scikit_learn_check(estimator, check):
    check(estimator)
