"""aicsim.tune."""
import numpy as np
import pytest

import aicsim

X = np.arange(4096, dtype=np.float32)


def sweep(scale, **options):
    y = np.zeros_like(X)
    ranking = aicsim.tune(scale, X, y, 2048, 0.5, 256, blocks=2, sweep={"tile": [64, 256, 768, 32000]}, **options)
    assert not y.any()
    return ranking


def test_ranks_the_right_variants_and_says_why_it_drops_the_others(scale):
    ranking = sweep(scale)
    assert [variant.values["tile"] for variant in ranking.variants] == [256, 64]
    assert ranking.best == {"tile": 256} and ranking.profile.task_us < ranking.variants[1].profile.task_us
    short, large = ranking.dropped
    assert "differs" in short.dropped and "in y, 1,024 of 4,096" in short.dropped and "ub-overflow" in large.dropped
    assert "4 variants tried, and 2 dropped" in str(ranking)


def test_a_budget_searches_macros_and_arguments_that_are_only_swept(scale):
    ranking = aicsim.tune(scale, X, X.copy(), 4096, 2, blocks=1, budget=9,
                          sweep={"BUFFERS": [1, 2], "tile": [8 << i for i in range(10)]})
    assert len(ranking.variants) == 9 and ranking.best["tile"] >= 1024


def test_a_cluster_gives_the_same_ranking(scale, tmp_path):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None,
                                  local_directory=tmp_path) as cluster, distributed.Client(cluster) as client:
        assert str(sweep(scale, executor=client.get_executor())) == str(sweep(scale))


def test_a_folder_is_swept_over_its_tiling_fields():
    ranking = aicsim.tune(aicsim.operator("examples/operator"), x=X.reshape(4, 1024), sweep={"count": [512, 1024]})
    assert ranking.best == {"count": 1024} and len(ranking.dropped) == 1
