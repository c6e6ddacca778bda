import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tabsym.data.bundled import load_bundled
from tabsym.data.catalogue import BUNDLED, find_task
from tabsym.data.openml_source import read_copy
from tabsym.data.splits import make_split
from tabsym.data.store import Dataset, content_checksum, load_dataset, store_dataset
from tabsym.errors import TabsymError
from tabsym.studies.registry import load_settings
from tabsym.tables import load_table, save_table
from tiny import blob_dataset

STANDARD = load_settings({"preset": "standard"})
HABERMAN = find_task("haberman")


def haberman_like():
    rows = np.arange(HABERMAN.rows)
    return pd.DataFrame(
        {
            "age": (rows % 250).astype(np.uint8),
            "year": pd.Categorical.from_codes(rows % 4 - 1, ["late", "early", "middle"]),
            "nodes": rows / 7,
            "Survival_status": np.where(rows < 100, "2", "1"),
        }
    )


def stored(frame, folder):
    frame.to_parquet(folder / "copy.parquet")
    table = read_copy(HABERMAN, folder / "copy.parquet")
    store_dataset("haberman", *table, folder / "stored.parquet", source="the copy")
    return load_dataset(folder / "stored.parquet")


@pytest.mark.parametrize("name", [task.name for task in BUNDLED])
def test_bundled_tables_are_complete_and_those_of_the_rotation_study_binary(name):
    features, labels = load_bundled(find_task(name))
    assert features.notna().all(axis=None)
    assert labels.value_counts().min() >= 40
    assert labels.nunique() == 2 or name not in load_settings().rotation.tasks


def test_a_copy_becomes_numbers_and_codes(tmp_path):
    dataset = stored(haberman_like(), tmp_path)
    expected = [[0, np.nan, 0], [1, 0, 1 / 7], [2, 1, 2 / 7], [3, 2, 3 / 7]]
    np.testing.assert_array_equal(dataset.features[:4], expected)
    assert dataset.features[249, 0] == 249
    assert dataset.labels.tolist() == [1] * 100 + [0] * 206
    assert len(dataset.used_rows().labels) == 306 - 77


@pytest.mark.parametrize(
    "saved_otherwise",
    [
        lambda frame: frame.astype({"Survival_status": "category"}),
        lambda frame: frame.astype({"Survival_status": int, "age": "Int64"}),
        lambda frame: frame.rename(columns={"Survival_status": " survival_STATUS"}),
        lambda frame: frame[["Survival_status", "age", "year", "nodes"]],
        lambda frame: frame.set_axis(frame.index[::-1].to_numpy() * 3),
    ],
)
def test_the_way_a_copy_was_saved_does_not_matter(tmp_path, saved_otherwise):
    expected = stored(haberman_like(), tmp_path).checksum
    assert stored(saved_otherwise(haberman_like()), tmp_path).checksum == expected


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda frame: frame.drop(columns="Survival_status"), "no target column 'Survival_status'"),
        (lambda frame: frame.head(200), "200 rows, not 306.* get it again, whole"),
        (lambda frame: frame.assign(more=1), "4 features, not 3"),
        (lambda frame: frame.assign(Survival_status="1"), "1 classes, not 2"),
        (lambda frame: frame.assign(nodes=np.inf), "infinite"),
        (lambda frame: frame.assign(Survival_status=[None, "1", "2"] * 102), "without a label"),
    ],
)
def test_a_wrong_copy_is_refused_and_nothing_is_stored(tmp_path, spoil, message):
    with pytest.raises(TabsymError, match=message):
        stored(spoil(haberman_like()), tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["copy.parquet"]


def test_the_content_checksum_sees_all_that_float32_holds_and_no_more():
    values, labels = np.array([[0.1, 0.0], [np.nan, 2.0]]), np.array([0, 1])
    expected = content_checksum(values, labels)
    assert content_checksum(values.astype(np.float32).astype(float), labels) == expected
    assert content_checksum(np.array([[0.1, -0.0], [-np.nan, 2.0]]), labels) == expected
    assert content_checksum(values * (1 + 1e-6), labels) != expected
    assert content_checksum(values, labels[::-1]) != expected


def test_a_file_that_is_not_parquet_is_named(tmp_path):
    (tmp_path / "43.parquet").write_text("<html>")
    with pytest.raises(TabsymError, match=r"43\.parquet as Parquet"):
        read_copy(HABERMAN, tmp_path / "43.parquet")


def test_a_stored_table_that_changed_fails_its_checksum(tmp_path):
    stored(haberman_like(), tmp_path)
    frame, header = load_table(tmp_path / "stored.parquet")
    save_table(frame.assign(x2=0.0), tmp_path / "stored.parquet", header)
    with pytest.raises(TabsymError, match="checksum"):
        load_dataset(tmp_path / "stored.parquet")


@pytest.mark.parametrize(("rows", "sizes"), [(1000, (700, 300)), (40_000, (10_000, 10_000))])
def test_the_rotation_split(rows, sizes):
    split = make_split(blob_dataset(rows=rows), STANDARD.rotation.split, key=1, number=0)
    assert (len(split.context), len(split.queries)) == sizes
    assert split.labels.mean() == split.query_labels.mean() == 0.5
    np.testing.assert_allclose(
        [split.context.mean(0), split.context.std(0)], [[0] * 5, [1] * 5], atol=1e-9
    )
    for labels in (split.labels, split.query_labels):  # no longer sorted by class
        assert abs(stats.spearmanr(labels, np.arange(len(labels))).statistic) < 0.2


@given(number=st.integers(0, 1000))
def test_half_splits_share_no_row_and_have_every_class_on_both_sides(number):
    labels = np.repeat([0, 1, 2], [30, 2, 2])
    dataset = Dataset("rare", np.arange(34.0)[:, None], labels, "")
    split = make_split(dataset, STANDARD.sequence.split, key=1, number=number)
    assert set(split.labels) == set(split.query_labels) == {0, 1, 2}
    assert len(split.context) == 17
    assert len(np.unique(np.concatenate([split.context, split.queries]).round(9))) == 34


def test_a_class_of_one_row_cannot_be_split():
    dataset = Dataset("rare", np.zeros((11, 1)), np.repeat([0, 1], [10, 1]), "")
    with pytest.raises(TabsymError, match=r"rare.*\[10, 1\]"):
        make_split(dataset, STANDARD.sequence.split, key=1, number=0)


def test_the_quantile_setting_makes_a_skewed_column_normal():
    dataset = blob_dataset(rows=2000)
    skewed = Dataset("skewed", np.exp(dataset.features), dataset.labels, "")
    design = STANDARD.rotation.split.model_copy(update={"scaling": "quantile"})
    assert np.abs(stats.skew(make_split(skewed, design, 1, 0).context)).max() < 0.1
