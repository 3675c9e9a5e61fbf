"""Saved files, pickles and exported modules give the model's answers, and hold none of its rows."""

import copy
import dataclasses
import datetime
import io
import json
import os
import pickle
import re
import runpy
import shutil
import subprocess
import sys
import threading
import zipfile
import zoneinfo
from functools import cache
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError

import jacobi_nb as jn
from jacobi_nb import plots
from jacobi_nb.estimators.storable import Storable
from jacobi_nb.inference.links import Log
from jacobi_nb.saving.archive import RECORDS, VERSION
from tools.saved_models import SAVED, answers, cases, queries, schema, table

CASES = {name: rest for name, *rest in cases()}
MADE_OF_ROWS = ("shepard", "chaos")
NOT_EXPORTED = ("features", "shepard", "shepard_automatic")
COMMITTED = sorted(SAVED.glob("*/*.zip"))


@cache
def fitted(name):
    estimator, X, y = CASES[name]
    return clone(estimator).fit(X, y)


def reloaded(model, folder):
    model.save(folder / "model.zip")
    return jn.load(folder / "model.zip")


def exported(model, folder):
    model.to_python(folder / "model.py")
    return runpy.run_path(str(folder / "model.py"))


def with_deviates(estimates):
    """A p-value as its normal deviate, which has the relative error of the estimate."""
    return estimates.assign(p_value=stats.norm.isf(estimates["p_value"] / 2))


def assert_exported_alike(model, module, rows, spread):
    for columns in [rows.to_dict("list"), {name: values for name, values in rows.items()}]:
        method = "predict_proba" if is_classifier(model) else "predict"
        expected = getattr(model, method)(rows)
        assert_allclose(module[method](columns), expected, rtol=1e-9, atol=1e-8 * spread)


@pytest.mark.parametrize("name", CASES)
def test_a_stored_model_gives_the_same_answers(name, tmp_path):
    model = fitted(name)
    expected = answers(model, rows := queries(model))
    loaded = reloaded(model, tmp_path)
    first = (tmp_path / "model.zip").read_bytes()
    for again in [loaded, pickle.loads(pickle.dumps(model)), reloaded(loaded, tmp_path)]:
        for key, value in answers(again, rows).items():
            if key == "contrast":  # Under a link, it is interpolated.
                assert_allclose(*map(with_deviates, [value, expected[key]]), 1e-3, 1e-6)
            else:
                assert_array_equal(value, expected[key], key)
        assert repr(again.get_params().keys()) == repr(model.get_params().keys())
        assert not hasattr(model, "summary") or str(again.summary()) == str(model.summary())
    assert repr(getattr(loaded, "certificate_", 0)) == repr(getattr(model, "certificate_", 0))
    assert len(first) < 300_000


@pytest.mark.parametrize("name", [n for n in CASES if not n.startswith((*MADE_OF_ROWS, "feat"))])
def test_a_stored_model_holds_no_rows(name, tmp_path):
    model = fitted(name)
    pickled, sample = pickle.dumps(model), model.sample_
    model.save(tmp_path / "model.zip")
    with zipfile.ZipFile(tmp_path / "model.zip") as archive:
        saved = b"".join(map(archive.read, archive.namelist()))
    for values in [*sample.y.T, *sample.points.T, model._model.error(0).loo_residuals]:
        own = np.unique(values[np.isfinite(values) & (values * 1024 % 1 > 0)]).tolist()
        for stored in [pickled, saved] if len(np.unique(np.round(own, 9))) > 30 else []:
            found = [np.float64(v).tobytes() in stored or repr(v).encode() in stored for v in own]
            assert sum(found) <= 5  # The ends of a range, or a knot, may be a training value.
    assert not hasattr(pickle.loads(pickled), "sample_")


def test_a_least_squares_file_holds_no_y_but_the_extremes_and_no_entry_for_each_row():
    y = np.asarray(CASES["jacobi"][2])
    fitted("jacobi").save(file := io.BytesIO())
    with zipfile.ZipFile(file) as archive:
        document, *arrays = map(archive.read, archive.namelist())
    stored = b"".join([document, *arrays])
    found = [v for v in y.tolist() if np.float64(v).tobytes() in stored or b"%r" % v in stored]
    assert sorted(found) == [y.min(), y.max()]
    assert all(len(y) not in np.load(io.BytesIO(array)).shape for array in arrays)


@pytest.mark.filterwarnings("ignore::jacobi_nb.exceptions.JacobiWarning")
@pytest.mark.parametrize("name", [n for n in CASES if n not in NOT_EXPORTED])
def test_an_exported_module_predicts_as_the_model_does(name, tmp_path):
    model, (_, X, y) = fitted(name), CASES[name]
    module, spread = exported(model, tmp_path), 1 if is_classifier(model) else np.std(np.ravel(y))
    far = X.assign(**{c: 3 * X[c] - 4 for c in ["dose", "age"] if c in X})
    far = far.assign(**{"place": X["place"] / 2 + 2} if "place" in X else {})
    assert_exported_alike(model, module, pd.concat([X, far, queries(model)]), spread)
    if is_classifier(model):
        assert_array_equal(module["predict"](X), model.predict(X))


def test_an_exported_module_needs_only_numpy(tmp_path):
    fitted("smooth_time").to_python(tmp_path / "model.py")
    code = (
        "import model, sys; print(model.predict({'day': ['2024-03-28T06:00+01:00']})[0]); "
        "assert not {'pandas', 'scipy', 'jacobi_nb'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert float(done.stdout) == pytest.approx(fitted("smooth_time").predict(table()[["day"]])[30])


def test_an_exported_module_names_a_bad_column(tmp_path):
    predict = exported(fitted("jacobi"), tmp_path)["predict"]
    good = {"dose": [1], "age": [30], "arm": ["low"]}
    for columns, cause in [
        ({"dose": [1]}, "'age' is missing"),
        (good | {"age": [None]}, "'age'.*missing values"),
        (good | {"age": ["old"]}, "'age' cannot be read"),
        (good | {"age": [30, 40]}, "same length"),
    ]:
        with pytest.raises(ValueError, match=cause):
            predict(columns)


DAYS = pd.date_range("2024-01-01", periods=6, freq="MS")
HOURS = pd.to_timedelta(np.arange(6) * 7, "h")


@pytest.mark.parametrize(
    "labels, forms",
    [
        (DAYS, [DAYS.date, DAYS.strftime("%Y-%m-%d"), DAYS.to_numpy()]),
        (DAYS.date, [DAYS, DAYS.strftime("%Y-%m-%dT%H:%M")]),
        (DAYS.tz_localize("UTC"), [DAYS.tz_localize("UTC").tz_convert("Asia/Tokyo")]),
        (HOURS, [HOURS.to_pytimedelta(), HOURS.to_numpy()]),
        (np.array([b"a", b"b", b"c", b"d", b"e", "é".encode()], object), [list("abcdeé")]),
    ],
)
def test_a_label_is_known_however_it_is_written(labels, forms, tmp_path):
    rng, group = np.random.default_rng(0), np.arange(60) % 6
    X = pd.DataFrame({"x": rng.random(60), "site": labels[group]})
    model = jn.SmoothRegressor(groups="site").fit(X, rng.normal(group, 0.1))
    expected, predict = model.predict(X[:6]), exported(model, tmp_path)["predict"]
    assert_allclose(expected, np.arange(6), atol=0.2)
    for form in [labels, *forms]:
        assert_allclose(model.predict(X[:6].assign(site=form)), expected)
        assert_allclose(predict({"x": X["x"][:6], "site": form}), expected)


def test_an_exported_module_reads_a_time_as_the_model_does_or_names_the_forms(tmp_path):
    X = pd.DataFrame({"day": DAYS, "hour": HOURS[[3, 0, 4, 1, 5, 2]]})
    model = jn.JacobiRegressor(1, index_set="total").fit(X, np.arange(6.0) ** 2)
    predict = exported(model, tmp_path)["predict"]
    for day, hour in [("2024-02", "08:00:00"), (pd.Period("2024-02"), datetime.time(8))]:
        row = {"day": [day], "hour": [hour]}
        assert_allclose(predict(row), model.predict(pd.DataFrame(row)))
    for day in ["Jan 2024", "2024Q1", 2024]:
        with pytest.raises(ValueError, match="'day'.*text such as '2024-01-31 08:30'"):
            predict(row | {"day": [day]})
    with pytest.raises(ValueError, match="'hour'.*text such as '08:30:00'"):
        predict(row | {"hour": [8]})


@pytest.mark.parametrize("headers", [[("a", 1), ("a", 2)], [0.5, 1.5], [1, "1"], list(DAYS[:2])])
def test_an_exported_module_finds_columns_by_any_header(headers, tmp_path):
    x = np.random.default_rng(0).random((20, 2))
    X = pd.DataFrame(x, columns=pd.Index(headers, tupleize_cols=False))
    predict = exported(jn.JacobiRegressor(1).fit(X, x @ [1, 5]), tmp_path)["predict"]
    assert_allclose(predict(dict(zip(headers, x.T, strict=True))), x @ [1, 5])


def test_an_exported_module_says_when_it_lacks_a_time_zone(tmp_path, monkeypatch):
    def absent(name):
        raise zoneinfo.ZoneInfoNotFoundError(name)

    estimator, X, y = CASES["smooth_clock"]
    predict = exported(clone(estimator).fit(X[:24], y[:24]), tmp_path)["predict"]  # one cycle
    monkeypatch.setattr(zoneinfo, "ZoneInfo", absent)
    with pytest.raises(ValueError, match="Europe/Paris; install tzdata"):
        predict({"day": ["2024-03-28T06:00+01:00"]})


def test_an_exported_module_takes_an_infinite_limit_for_none(tmp_path):
    _, X, y = CASES["smooth_censored"]
    X = X.assign(most=np.resize([3, np.inf], len(X)))
    model = jn.SmoothRegressor(censoring=(None, "most")).fit(X, np.minimum(y, X["most"]))
    assert_exported_alike(model, exported(model, tmp_path), X, 1.0)


def test_a_link_of_ones_own_is_not_exported_as_another(tmp_path):
    class Own(Log):
        pass

    model = copy.copy(fitted("smooth_counts"))
    model._model = dataclasses.replace(model._model, link=Own())
    with pytest.raises(ValueError, match="cannot be exported.*Own"):
        model.to_python(tmp_path / "model.py")


@pytest.mark.parametrize("path", COMMITTED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_the_files_of_every_release_give_their_answers(path):
    model = jn.load(path)
    found = answers(model, queries(model))
    for key, expected in json.loads((path.parent / "answers.json").read_text())[path.stem].items():
        assert_allclose(np.ravel(found[key]).astype(float), expected, 1e-6, 1e-9, err_msg=key)


@pytest.mark.parametrize("path", COMMITTED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_the_files_of_every_release_can_be_saved_again(path, tmp_path):
    rows = queries(model := jn.load(path))
    expected = answers(model, rows)
    for key, value in answers(reloaded(model, tmp_path), rows).items():
        assert_array_equal(value, expected[key], key)


def test_the_page_on_the_format_explains_every_record_and_no_other():
    page = json.loads((SAVED.parent.parent / "nbs/reference/saved_format.ipynb").read_text("utf-8"))
    lines = [line for cell in page["cells"] for line in cell["source"] if line.startswith('| `"')]
    assert {tag for line in lines for tag in re.findall('`"(.*?)"`', line.split("|")[1])} == {
        *RECORDS
    }


def test_the_records_are_those_of_this_version_of_the_format():
    advice = "The schema has changed. See 'Changing the format' in nbs/reference/saved_format."
    folder = SAVED / f"version_{VERSION}"
    assert schema() == json.loads((folder / "records.json").read_text()), advice
    assert {path.stem for path in folder.glob("*.zip")} == set(CASES)
    estimators = {r.cls for r in RECORDS.values() if issubclass(r.cls, Storable)}
    assert estimators == {type(estimator) for estimator, _, _ in CASES.values()}


def test_renaming_private_fields_changes_no_file(tmp_path):
    """In a copy of the package, rename a class and three fields, and open every file."""
    shutil.copytree(Path(jn.__file__).parent, tmp_path / "jacobi_nb")
    fitted("smooth_shape").save(tmp_path / "new.zip")
    names = {"cubics": "pieces", "_members": "_parts", "ColumnBasis": "Centred", "_model": "_fit_"}
    for path in (tmp_path / "jacobi_nb").rglob("*.py"):
        old = new = path.read_text("utf-8")
        for name, other in names.items() if path.stem != "version_1" else ():
            new = re.sub(rf"\b{name}\b", other + "renamed", new)
        if new != old:
            path.write_text(new, "utf-8")
    code = (
        "import sys, jacobi_nb as jn; models = [jn.load(path) for path in sys.argv[1:]]; "
        "assert not hasattr(models[0], '_members'); print(models[0].members_['dof'].sum())"
    )
    command = [sys.executable, "-c", code, "new.zip", *COMMITTED]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert float(done.stdout) == fitted("smooth_shape").members_["dof"].sum()


def test_a_file_does_not_depend_on_what_was_asked_before():
    for name in ["smooth_counts", "chaos"]:
        estimator, X, y = CASES[name]
        answers(asked := fitted(name), queries(asked))
        asked.save(one := io.BytesIO())
        clone(estimator).fit(X, y).save(other := io.BytesIO())
        assert one.getvalue() == other.getvalue()


def test_file_objects_and_pipes_are_written_to(tmp_path):
    model, X = fitted("jacobi"), CASES["jacobi"][1]
    model.save(buffer := io.BytesIO())
    assert_array_equal(jn.load(io.BytesIO(buffer.getvalue())).predict(X), model.predict(X))
    model.to_python(source := io.BytesIO())
    assert b"def predict(" in source.getvalue()
    for call in [model.save, model.to_python, jn.load]:
        with pytest.raises(TypeError, match='"[rw]b"'):
            call(io.StringIO())
    if hasattr(os, "mkfifo"):
        os.mkfifo(pipe := tmp_path / "pipe")
        writer = threading.Thread(target=model.save, args=[pipe], daemon=True)
        writer.start()
        assert_array_equal(jn.load(pipe).predict(X), model.predict(X))
        writer.join()
        assert pipe.is_fifo()


def test_a_place_that_cannot_be_written_to_is_named_and_left_alone(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent.model.zip"):
        fitted("jacobi").save(tmp_path / "absent" / "model.zip")
    (path := tmp_path / "model.zip").write_text("old")
    for locked in [path, tmp_path]:
        mode = locked.stat().st_mode
        locked.chmod(0o500)
        try:
            if not os.access(locked, os.W_OK):  # An administrator may write anywhere.
                with pytest.raises(PermissionError, match="model.zip"):
                    fitted("jacobi").save(path)
        finally:
            locked.chmod(mode)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(not hasattr(stats, "Logistic"), reason="This SciPy has no such law.")
def test_a_law_of_the_new_style_is_saved_and_asks_for_a_new_scipy(tmp_path, monkeypatch):
    x = stats.logistic.ppf(np.linspace(0.02, 0.98, 12))[:, None]
    model = jn.ChaosRegressor(stats.Logistic()).fit(x, x[:, 0] ** 2)
    assert isinstance(reloaded(model, tmp_path).distributions, stats.Logistic)
    monkeypatch.delattr(stats, "Logistic")
    with pytest.raises(ValueError, match="upgrade SciPy"):
        jn.load(tmp_path / "model.zip")


@pytest.mark.filterwarnings("ignore::jacobi_nb.exceptions.ExtrapolationWarning")
def test_what_needs_rows_takes_them_and_says_so(tmp_path):
    model, (_, X, y) = fitted("smooth_classifier"), CASES["smooth_classifier"]
    loaded = reloaded(model, tmp_path)
    for ask in [
        lambda m, **rows: m.contrast("arm", "high", "low", by="age", **rows),
        lambda m, **rows: m.contrast("dose", 12, 1, **rows),
    ]:
        with pytest.raises(ValueError, match="needs the training rows.*as X"):
            ask(loaded)
        assert_allclose(ask(loaded, X=X), ask(model), atol=1e-9)
    by = {"by": "age", "scale": "link"}
    assert_array_equal(*(m.contrast("arm", "high", "low", **by) for m in [loaded, model]))
    assert_allclose(*(m.contrast("arm", "high", "low") for m in [loaded, model]), 1e-7, 1e-12)
    for plot in [plots.plot_residuals, plots.plot_decision_boundary]:
        with pytest.raises(ValueError, match="as X"):
            plot(loaded)
        plot(loaded, X=X, y=y)
    assert len(plots.plot_effects(loaded)) == 3
    plt.close("all")


def test_a_copy_keeps_its_rows_and_saving_leaves_the_model_whole(tmp_path):
    model = fitted("smooth")
    model.save(tmp_path / "model.zip")
    for twin in [model, copy.copy(model), copy.deepcopy(model)]:
        assert twin.sample_.n_rows == len(twin._model.error(0).loo_residuals) == 160


def test_a_loaded_model_can_go_on_learning_or_start_again(tmp_path):
    estimator, X, y = CASES["jacobi_outputs"]
    half = clone(estimator).partial_fit(X[:80], y[:80])
    for again in [reloaded(half, tmp_path), pickle.loads(pickle.dumps(half))]:
        assert_allclose(again.partial_fit(X[80:], y[80:]).coef_, fitted("jacobi_outputs").coef_)
        assert again.summary().n_rows == 160 and again.fit(X[:50], y[:50]).summary().n_rows == 50


class Steps(jn.Jacobi):
    pass


def test_what_cannot_be_stored_is_named_and_leaves_the_old_file(tmp_path):
    (_, X, y), path = CASES["tensor"], tmp_path / "model"
    path.write_text("old")
    own = jn.TensorRegressor(Steps(2)).fit(X, y)
    for write in [own.save, own.to_python]:
        with pytest.raises(ValueError, match="Steps"):
            write(path)
    law = stats.rv_histogram(np.histogram(X["age"]), density=False)
    with pytest.raises(ValueError, match="rv_histogram"):
        jn.ChaosRegressor({"age": law}).fit(X[:20], X["age"][:20]).save(path)
    with pytest.raises(NotFittedError):
        jn.SmoothRegressor().save(path)
    assert_array_equal(pickle.loads(pickle.dumps(own)).predict(X), own.predict(X))
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def test_a_failure_while_writing_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(*args, **kwargs):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "model").write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        fitted("smooth").save(path)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_a_bad_file_gets_an_error_that_names_the_cause(tmp_path):
    fitted("smooth").save(path := tmp_path / "model.zip")
    whole = path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    np.save(objects := io.BytesIO(), np.array([{}]))

    def edited(old, new):
        assert old in members["model.json"]
        return zipped(members | {"model.json": members["model.json"].replace(old, new)})

    for content, cause in [
        (b"", "truncated"),
        (whole[: len(whole) // 2], "truncated"),
        (whole[:500] + bytes(50) + whole[550:], "damaged"),
        (b"dose,age\n1,2\n", "not a saved jacobi_nb model"),
        (pickle.dumps(fitted("smooth")), "looks like a pickle"),
        (zipped({"sheet.xml": "<a/>"}), "not a saved jacobi_nb model"),
        (zipped({"model.json": "[1]"}), "not a saved jacobi_nb model"),
        (edited(f'"version":{VERSION}'.encode(), b'"version":99'), "newer release.*99"),
        (edited(b'"warp","fields"', b'"spiral","fields"'), "'spiral', which this release"),
        (edited(b',"entries":', b',"model":1,"entries":'), "damaged.*no fitted model"),
        (edited(b"arrays/1.npy", b"arrays/0.npy"), "damaged.*listed twice"),
        (edited(b'"coef_"', b'"predict"'), "damaged.*no attribute predict"),
        (zipped(members | {"arrays/0.npy": objects.getvalue()}), "damaged.*allow_pickle"),
    ]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=cause):
            jn.load(path)
    path.write_bytes(zipped(members | {"arrays/0.npy": bytes(2_000_000)}))
    with pytest.raises(ValueError, match="too large.*max_bytes"):
        jn.load(path, max_bytes=1_000_000)


@pytest.mark.filterwarnings("ignore::jacobi_nb.exceptions.ExtrapolationWarning")
def test_an_exported_module_follows_the_trend_of_a_long_tail(tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.standard_t(2, 500)})
    model = jn.SmoothRegressor().fit(X, rng.normal(np.arcsinh(X["x"]), 0.5))
    assert_exported_alike(model, exported(model, tmp_path), 5 * X, 1.0)


@pytest.mark.parametrize("cycles", [30, 1000])
def test_a_cycle_is_not_lost_between_the_nodes_of_a_stored_effect(cycles):
    rng, hours = np.random.default_rng(0), np.arange(0, 24 * cycles, 5)
    X = pd.DataFrame({"t": pd.Timestamp("2024") + pd.to_timedelta(hours, "h")})
    y = rng.poisson(np.exp(3 + np.sin(np.pi * hours / 12)))
    model = jn.SmoothRegressor(loss="poisson", time=None).fit(X, y)
    stored, times = pickle.loads(pickle.dumps(model)), X["t"][50:60]
    if cycles == 30:
        effect = stored.effect("t", times, scale="response")["effect"]
        before = model.effect("t", times, scale="response")["effect"]
        assert effect.to_numpy() == pytest.approx(before.to_numpy(), rel=0.01)
        assert before.to_numpy() == pytest.approx(model.predict(X[50:60]), rel=0.1)
    else:
        with pytest.raises(ValueError, match="pass them as X"):
            stored.effect("t", times, scale="response")
