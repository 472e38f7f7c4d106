"""Effects, explanations, evaluation, fairness and drift of a fitted model, as frames."""
