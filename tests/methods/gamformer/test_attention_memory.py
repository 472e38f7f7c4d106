from torch.profiler import ProfilerActivity, profile

import glassformer as gf
from tests.frozen.cases import FROZEN
from tests.tables import mixed_table


def test_the_rows_backbone_holds_no_matrix_of_rows_by_rows():
    X, y = mixed_table(2000)
    model = gf.GAMformerRegressor(
        checkpoint=FROZEN / "1" / "rows.safetensors", pairs=0, bands=False
    )
    with profile(activities=[ProfilerActivity.CPU], profile_memory=True) as run:
        model.fit(X, y)
    largest = max(event.cpu_memory_usage for event in run.events())
    assert 0 < largest < 4 * len(X) ** 2
