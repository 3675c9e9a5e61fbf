"""Containers, types and misread files: each gives the clean points or an error with the cause."""

import datetime as dt
import io
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from jacobi_nb.core.limits import MAX_COLUMNS, MAX_LEVELS
from jacobi_nb.exceptions import IdentifierWarning
from jacobi_nb.inputs.columns import learn_columns

X = np.array([[0.0, 10], [1, 30], [4, 20]])
UNIT = [[0, 0], [0.25, 1], [1, 0.5]]
WITH_NAN = [0, 0.25, np.nan, 1]


def unit(X, **options):
    return learn_columns(X, **options)[1][:]


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "table",
    [
        *(X.astype(dtype) for dtype in ("f2", "f4", ">f8", "i1", "u8", "g", object)),
        read_only(X),
        np.asfortranarray(X),
        np.repeat(X[::-1], 2, axis=1)[::-1, ::2],
        np.ma.array(X),
        X.tolist(),
        np.rec.fromarrays(X.T, names="a,b"),
        {"a": X[:, 0], "b": X[:, 1]},
        *(pd.DataFrame(X).astype(t) for t in ("f4", "Int64", "Float32", "Sparse[float]", object)),
        pd.DataFrame(X, index=[7, 7, 2]).map(Decimal),
        pl.DataFrame({"a": [0, 1, 4], "b": [10.0, 30, 20]}),
    ],
)
def test_containers_and_number_types_agree(table):
    columns, points = learn_columns(table)
    assert points[:].dtype == np.float64 and points[:].flags.c_contiguous
    np.testing.assert_array_equal(points[:], UNIT)
    np.testing.assert_array_equal(columns.read(table)[np.array([2, 0])], [UNIT[2], UNIT[0]])


@pytest.mark.parametrize("wrap", [np.asarray, pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("dtype", ["f8", "f4", "i4"])
def test_large_numeric_tables_are_not_copied(wrap, dtype):
    values = np.random.default_rng(0).uniform(0, 1000, (600_000, 3)).astype(dtype)
    table = wrap(values)
    unit(wrap(values[:5]))
    tracemalloc.start()
    columns, points = learn_columns(table)
    block = columns.read(table)[1000:2000]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * len(values)
    exact = values.astype(float)
    exact = (exact - exact.min(axis=0)) / np.ptp(exact, axis=0)
    np.testing.assert_array_equal(points[:], exact)
    np.testing.assert_array_equal(block, exact[1000:2000])


DAYS = pd.Series(pd.to_datetime(["2024-01-01", "2024-01-02", None, "2024-01-05"]))
PARIS = DAYS.dt.tz_localize("Europe/Paris")
INCOMPLETE = [
    pd.Series([0, 1, None, 4], dtype="Int64"),
    pd.Series([0, 1.0, pd.NA, 4], dtype=object),
    pd.Series([0.0, 1.0, " ", 4.0]),
    pd.Series([DAYS[0], DAYS[1], "", DAYS[3]], dtype=object),
    pd.Series([0, Decimal(1), None, 4.0], dtype=object),
    *(DAYS.dt.as_unit(u) for u in ("s", "ms", "us", "ns")),
    DAYS.dt.date,
    *(DAYS.dt.strftime(form) for form in ("%Y/%m/%d", "%d %b %Y", "%B %d, %Y")),
    DAYS.dt.strftime("%Y-%m-%d"),
    pd.Series(["2024-01-01T01:00+01:00", " 2024-01-02 02:00+02:00", "", "2024-01-05T00:00Z"]),
    DAYS.dt.to_period("D"),
    DAYS.dt.to_period("D").astype(object),
    PARIS,
    pd.Series([PARIS[0].tz_convert("Asia/Tokyo"), *PARIS[1:]], dtype=object),
    DAYS - DAYS[0],
    (DAYS - DAYS[0]).astype(object),
    pd.Series(["8:00:00", "09:00:00", None, "12:00:00"]),
    pd.Series([dt.time(8), dt.time(9), None, dt.time(12)]),
    pd.Timestamp("2024-01-01").as_unit("ns") + pd.to_timedelta(pd.Series([0, 1, None, 4]), "ns"),
    pd.Series(np.array([-2 * 10**10, -(10**10), "NaT", 2 * 10**10], dtype="datetime64[s]")),
]


@pytest.mark.parametrize("values", INCOMPLETE)
def test_times_and_missing_values_in_every_form(values):
    table = values.to_frame("t")
    columns, points = learn_columns(table, allow_missing=True)
    assert columns["t"].has_missing and not columns["t"].constant
    np.testing.assert_allclose(points[:][:, 0], WITH_NAN)
    np.testing.assert_allclose(columns.read(table[1:])[:][:, 0], WITH_NAN[1:])
    np.testing.assert_allclose(columns[0].to_unit(columns[0].from_unit([0, 0.25])), [0, 0.25])
    with pytest.raises(ValueError, match=r"'t' has missing values \(NaN\) in 1 row of 4"):
        learn_columns(table)


@pytest.mark.parametrize("text", ["1970 Q2", "1970Q2", "1970 Apr", "April 1970", "1970-04"])
def test_named_periods_start_on_their_first_day(text):
    assert learn_columns({"t": [text]})[0]["t"].from_unit([0])[0] == pd.Timestamp("1970-04-01")


def test_masked_entries_are_missing():
    masked = np.ma.masked_equal([[0], [1], [-999], [4]], -999)
    np.testing.assert_array_equal(unit(masked, allow_missing=True)[:, 0], WITH_NAN)


def test_polars_matches_pandas():
    days = [dt.datetime(2024, 1, day) if day else None for day in (1, 2, None, 5)]
    labels, flags = ["b", "a", None, "b"], [True, False, None, True]
    table = pl.DataFrame({"t": days, "n": [0, 1, None, 4], "s": labels, "f": flags}).with_columns(
        zoned=pl.col("t").dt.replace_time_zone("Europe/Paris"),
        date=pl.col("t").dt.date(),
        span=pl.col("t") - days[0],
        decimal=pl.col("n").cast(pl.Decimal(5, 1)),
        category=pl.col("s").cast(pl.Categorical),
        enum=pl.col("s").cast(pl.Enum(["a", "b", "c"])),
    )
    columns, points = learn_columns(table, allow_missing=True)
    for column, u in zip(columns, points[:].T, strict=True):
        is_label = column.name in ("s", "f", "category", "enum")
        np.testing.assert_array_equal(u, [1, 0, np.nan, 1] if is_label else WITH_NAN)
    np.testing.assert_array_equal(columns["zoned"].to_unit(PARIS), WITH_NAN)


def test_arrow_types_match_numpy_types():
    arrow = pytest.importorskip("pyarrow")
    table = pd.DataFrame({"t": PARIS, "d": DAYS.dt.date, "n": WITH_NAN, "s": ["b", "a", None, "b"]})
    columns, points = learn_columns(table, allow_missing=True)
    converted = arrow.table(table[table.columns[::-1]])
    for same in (converted, converted.to_pandas(types_mapper=pd.ArrowDtype)):
        np.testing.assert_array_equal(columns.read(same)[:], points[:])


@pytest.mark.parametrize(
    "labels",
    [
        ["a", "b", "a"],
        [" a", "b\t", "a\u00a0"],
        ["\u00e9", "\u00fc", "e\u0301"],
        [False, True, False],
        pd.array([False, True, False], dtype="boolean"),
        pd.Categorical(["low", "high", "low"], ["low", "mid", "high"]),
        pd.Categorical(["aa", "Aa", "aa"], ["aa", "Aa"]),
        pd.Categorical(["1", "2", "1"]),
        pd.cut([1, 9, 2], 2),
        ["10 mg", "5 mg", "10 mg"],
        ["18-25", "65+", "18-25"],
        ["< 5", ">= 5", "< 5"],
        ["1960-64", "1965-69", "1960-64"],
        ["1st", "2nd", "1st"],
        ["08:00-12:00", "12:00-16:00", "08:00-12:00"],
        ["EU", "NA", "EU"],
        ["1", "136A", "1"],
        ["12:00", "5:00", "12:00"],
        ["March", "May", "March"],
        ["Decile 1", "Decile 2", "Decile 1"],
        ["Market 1", "Market 2", "Market 1"],
    ],
)
def test_ordinary_labels_are_categories(labels):
    assert unit(pd.DataFrame({"g": labels}))[:, 0].tolist() == [0, 1, 0]


NUMBERS = ["1,5", "1 200", "1\u202f200,5", "1,200.50", "$3", "3 €", "12%", "(4)", "−2", "7.0"]
DATES = ["2024-02-31", "31/01/2024", "31.1.24", "31 Jan 24", "Jan-24"]
DATES += ["2024W10", "14:30", "2024年1月10", "3 février 2024"]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        *(([text, text], "should hold numbers") for text in NUMBERS),
        *(([text, text], "left as text") for text in DATES[:3]),
        *(([f"{text[:-2]}{k}" for k in range(10, 24)], "left as text") for text in DATES[3:]),
        (["1.5", "2", "n/a"], "text: 'n/a'"),
        (["1.5", "2", "<0.1"], "text: '<0.1'"),
        ([*(f"{k}.5" for k in range(20_000)), "#DIV/0!"], "text: '#DIV/0!'"),
        ([*np.arange(20_000).astype("datetime64[D]").astype(str), "soon"], "as well as 'soon'"),
        ([b"1,5", b"2"], "should hold numbers"),
        ([1.5, 2, "?"], r"text: '\?'"),
        (["0", "unknown", "n/a", "1"], "should hold numbers"),
        ([f"{k}.5 kg" for k in range(20)] * 3, "should hold numbers"),
        (["2024-01-01", "2024-01-02", "Total"], "as well as 'Total'"),
        (["north", "North ", "south"], "'North', 'north'"),
        (["a", "b", "c", 4], "mixes types"),
        ([DAYS[0], 3.5, DAYS[1]], "as well as '3.5'"),
        ([DAYS[0], PARIS[1]], "with and without a time zone"),
        ([*map(str, range(30)), "kg"] * 3, "text: 'kg'"),
        (["2024-01-01T10:00Z", "2024-01-01T11:00"], "left as text"),
        ([1, np.inf, -np.inf], "infinity in 2 rows"),
        ([-1e308, 1e308], "overflows"),
        (pd.Series([1, 10**400], dtype=object), "beyond 1e308"),
        ([2**60, 2**60 + 1], "differ too little"),
        ([*range(20), 190], "row of totals"),
        ([None, None], "is empty"),
        ([1j, 2], "Complex"),
    ],
)
def test_misread_columns_are_refused_by_name(values, message):
    with pytest.raises(ValueError, match=message) as error:
        learn_columns(pd.DataFrame({"ok": 1.0, "bad": values}))
    assert "'bad'" in str(error.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a;b\n1;x\n2;y\n", "sep=';'"),
        ("a;b;c\n1,5;x;2,5\n2,5;y;3,5\n", "sep=';'"),
        ("a\tb\n1\tx\n2\ty\n", r"sep='\\t'"),
        (",a\n0,5\n1,7\n", "index_col=0"),
        ("Title,,\na,b,c\n1,2,3\n", "skiprows"),
        ("a,b\n1,x\n,\n2,y\n", "how='all'"),
        ("a,b,\n1,x,\n2,y,\n", "'Unnamed: 2' is empty"),
        ("a,b\n", "0 sample"),
    ],
)
def test_misread_files_are_refused(text, message):
    with pytest.raises(ValueError, match=message):
        learn_columns(pd.read_csv(io.StringIO(text)))


@pytest.mark.parametrize("name", ["acid", "PAID", "weight, kg", "a|b", "$x$ <b> é 年"])
def test_ordinary_headers_are_kept(name):
    assert learn_columns(pd.DataFrame({name: range(20)}))[0].names == [name]


@pytest.mark.parametrize("values", [2.0 ** np.arange(30), [1, 2, 3], [1, *[0] * 20, 1], [0] * 20])
def test_ordinary_last_rows_are_not_totals(values):
    assert len(unit(pd.DataFrame({"x": values}))) == len(values)


def test_many_repeating_codes_are_labels():
    codes = [*map(str, range(1, 140)), "136A"] * 3
    assert len(learn_columns({"code": codes})[0][0].levels) == 140


def test_a_slip_of_case_among_many_labels_is_merged_but_genotypes_are_not():
    towns = [f"town {k}" for k in range(20)] * 2
    points = unit({"town": [*towns, "Town 7"]})[:, 0]
    assert points[-1] == points[7] and len(set(points)) == 20
    genotypes = [f"{locus} {pair}" for locus in "pqrstuvwxyzbcd" for pair in ("AA", "Aa")] * 2
    with pytest.raises(ValueError, match="differ only by case"):
        learn_columns({"genotype": genotypes})


def test_one_error_names_every_column_that_cannot_be_read():
    table = {"price": ["1,5", "2"], "ok": [1, 2], "day": ["03/04/2024"] * 2, "z": [1j, 2]}
    with pytest.raises(ValueError) as error:
        learn_columns({**table, "age": [1, None]})
    lines = str(error.value).splitlines()
    assert [line.split("'")[1] for line in lines] == ["price", "day", "z", "age"]


@pytest.mark.parametrize("n", [12, 3000])
def test_identifiers_are_left_out_but_counting_predictors_are_not(n):
    steps = np.arange(1, n + 1)
    left_out = {"name": [f"P{k}" for k in steps], "PatientId": steps, "Unnamed: 0": steps}
    kept = {"t": steps, "year": 1900 + steps, "site_id": steps % 3, "ID": steps + 0.5}
    with pytest.warns(IdentifierWarning):
        columns, points = learn_columns(left_out | kept)
    assert (points[:][:, :3] == 0.5).all()
    assert [c.role for c in columns] == ["identifier"] * 3 + ["predictor"] * 4
    assert [c.constant for c in columns] == [True] * 3 + [False] * 4
    for new in (kept, {**kept, "name": None, "PatientId": "?", "Unnamed: 0": -steps}):
        np.testing.assert_array_equal(columns.read(new, "error")[:], points[:])
        assert columns.in_domain(new).all()


def test_malformed_tables_are_refused():
    with pytest.raises(ValueError, match="duplicate columns named 'a'"):
        learn_columns(pd.DataFrame(X, columns=["a", "a"]))
    with pytest.raises(ValueError, match="same length"):
        learn_columns([[1, 2], [3]])
    with pytest.raises(ValueError, match="Reshape your data"):
        learn_columns(pd.Series([1, 2]))


def test_limits_are_exact():
    assert len(learn_columns(np.eye(2, MAX_COLUMNS))[0]) == MAX_COLUMNS
    with pytest.raises(ValueError, match="columns; the limit"):
        learn_columns(np.broadcast_to(0.0, (10**9, MAX_COLUMNS + 1)))
    codes = np.arange(30_000)[:, None]
    assert len(learn_columns(codes % MAX_LEVELS, categorical=[0])[0][0].levels) == MAX_LEVELS
    for many in (codes, codes % (MAX_LEVELS + 1), np.minimum(codes, MAX_LEVELS)):
        with pytest.raises(ValueError, match="TargetEncoder"):
            learn_columns(many, categorical=[0])
