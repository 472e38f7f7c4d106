"""Figures as the papers print them, under our names for the models and the data sets.

FICO, Airbnb and MIMIC are left out, as their data is not to be had. The puma32h figures are for
Pumadyn32nh, a noisier set from the same simulator.
"""

import pandas as pd


def _table(columns: list, rows: dict) -> pd.DataFrame:
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns)


# NAMformer's Table 1: mean R² by the number of effects. Its NAMformers use feature dropout.
SHAPE_R2 = _table(
    [3, 4, 5, 6, 7, 8, 9],
    {
        "linear": [0.467, 0.251, 0.220, 0.238, 0.124, 0.034, 0.092],
        "pygam": [0.800, 0.534, 0.466, 0.500, 0.356, 0.257, 0.299],
        "ebm_main": [0.797, 0.531, 0.464, 0.500, 0.371, 0.266, 0.331],
        "ebm": [0.797, 0.531, 0.464, 0.500, 0.371, 0.266, 0.331],
        "nam": [0.741, 0.653, 0.611, 0.648, 0.629, 0.477, 0.507],
        "hi_nam": [0.801, 0.556, 0.577, 0.676, 0.597, 0.526, 0.658],
        "dropout/standard": [0.865, 0.662, 0.596, 0.781, 0.605, 0.631, 0.770],
        "dropout/thermometer": [0.826, 0.877, 0.737, 0.837, 0.922, 0.722, 0.826],
        "dropout/ple": [0.806, 0.918, 0.879, 0.867, 0.909, 0.617, 0.756],
    },
)

_COMMON_SETS = ["california", "diamonds", "house_sales", "adult", "bank", "churn"]

# NAMformer's Table 2. Here and in Tables 3 and 4, a score is MSE, or AUC for classes.
WITH_AND_WITHOUT_HEADS = _table(
    _COMMON_SETS,
    {
        "standard/with": [0.235, 0.021, 0.131, 0.908, 0.953, 0.862],
        "standard/without": [0.227, 0.023, 0.127, 0.908, 0.960, 0.861],
        "thermometer/with": [0.220, 0.022, 0.162, 0.903, 0.901, 0.825],
        "thermometer/without": [0.225, 0.024, 0.158, 0.899, 0.644, 0.820],
        "ple/with": [0.206, 0.020, 0.127, 0.912, 0.945, 0.858],
        "ple/without": [0.197, 0.023, 0.129, 0.910, 0.944, 0.858],
    },
)

# NAMformer's Table 3.
READABLE_MODELS = _table(
    ["linear", "pygam", "ebm_main", "ebm", "nam", "hi_nam", "namformer"],
    {
        "california": [0.370, 0.288, 0.195, 0.194, 0.306, 0.194, 0.173],
        "diamonds": [0.115, 0.066, 0.023, 0.023, 0.069, 0.022, 0.022],
        "house_sales": [0.333, 0.267, 0.205, 0.201, 0.451, 0.132, 0.148],
        "auction": [0.700, 0.287, 0.050, 0.049, 0.372, 0.135, 0.023],
        "grid": [0.366, 0.228, 0.079, 0.079, 0.235, 0.034, 0.051],
        "kin8nm": [0.580, 0.557, 0.411, 0.409, 0.927, 0.076, 0.108],
        "puma32h": [0.843, 0.909, 0.395, 0.388, 1.049, 0.435, 0.397],
        "miami": [0.295, 0.157, 0.096, 0.099, 0.181, 0.102, 0.095],
        "brazilian": [0.025, 0.023, 0.033, 0.026, 0.025, 0.128, 0.022],
        "space_ga": [0.445, 0.273, 0.272, 0.263, 0.399, 0.278, 0.270],
        "adult": [0.852, 0.913, 0.927, 0.927, 0.910, 0.910, 0.927],
        "bank": [0.871, 0.911, 0.931, 0.931, 0.901, 0.911, 0.931],
        "churn": [0.764, 0.855, 0.868, 0.870, 0.853, 0.858, 0.871],
    },
).T

# NAMformer's Table 4.
BLACK_BOXES = _table(
    _COMMON_SETS,
    {
        "xgboost": [0.159, 0.018, 0.163, 0.927, 0.933, 0.868],
        "ft_transformer": [0.184, 0.017, 0.111, 0.915, 0.929, 0.870],
        "mlp": [0.195, 0.018, 0.164, 0.908, 0.913, 0.862],
        "namformer": [0.173, 0.022, 0.148, 0.927, 0.931, 0.871],
    },
)

# NAMformer's Table 5, over its 15 sets.
RANKS = _table(
    ["rank", "deviation"],
    {
        "namformer": [1.700, 0.678],
        "ebm": [2.467, 1.024],
        "ebm_main": [3.100, 1.114],
        "hi_nam": [3.567, 1.740],
        "pygam": [4.800, 1.030],
        "nam": [6.000, 0.796],
        "linear": [6.367, 1.040],
    },
)

# GAMformer's Table 2: AUC in per cent.
GAMFORMER_AUC = _table(
    ["gamformer", "ebm_main", "linear", "pygam", "ebm", "xgboost", "random_forest"],
    {
        "telco_churn": [81.69, 83.59, 81.66, 82.03, 83.68, 83.53, 82.07],
        "support2": [80.84, 82.36, 81.10, 81.74, 83.51, 84.03, 83.93],
        "adult": [90.05, 93.05, 90.73, 91.55, 93.07, 93.16, 91.80],
    },
).T
