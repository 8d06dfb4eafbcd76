"""learn, show, assign and merge."""

import io

import numpy as np
import pytest
from conftest import ambit, ambit_json, failure_of, read_table, write_table

CLEAN = "a,b\n1,10\n1.5,11\n8,20\n9,21\n"


def learn_text(tmp_path, content, *options):
    path = tmp_path / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return ("learn", path, "-k", 2, *options)


def centroids(model):
    return sorted(context["centroid"] for context in model["contexts"])


def test_learn_prints_what_show_finds_in_the_saved_model(pump_log, tmp_path):
    learned = ambit_json("learn", pump_log, "-o", tmp_path / "m")
    assert learned == ambit_json("show", tmp_path / "m")
    assert learned["samples"] == 12500
    assert learned["channels"] == ["pressure_pa", "flow_l_min", "current_a", "vibration_g"]
    assert [centroid[0] for centroid in centroids(learned)] == pytest.approx([101325, 245000, 301000, 388000], abs=200)
    assert sum(context["weight"] for context in learned["contexts"]) == pytest.approx(12500 - 3)
    assert "pressure_pa" in ambit("show", tmp_path / "m").stdout


@pytest.mark.parametrize(
    "options, cause",
    [
        (["--fuzziness", "0.8"], "--fuzziness 0.8: the fuzziness must be above 1"),
        (["--max-contexts", "-3"], "--max-contexts takes N, not '-3'"),
        (["--algorithm", "magic"], "not 'magic' (kmeans, fuzzy, noise"),
        (["--scale", "1,2,3"], "--scale has 3 values for 2 channels"),
        (["--label", "c"], "no column 'c'; it has 'a', 'b'"),
        (["--label", "a", "--columns", "a,b"], "column 'a' is given two roles"),
        (["-o", "/no/such/folder/m"], "cannot write /no/such/folder/m"),
        (["--colour"], "--colour"),
    ],
)
def test_a_bad_option_is_named(tmp_path, options, cause):
    assert cause in failure_of(*learn_text(tmp_path, CLEAN, *options))


def test_a_file_that_is_not_a_model_is_not_overwritten(tmp_path):
    assert "overwrite" in failure_of(*learn_text(tmp_path, CLEAN, "-o", tmp_path / "table.csv"))


def test_columns_get_their_roles(tmp_path):
    table = "time,x,w,kind\nmon,0,1,cold\ntue,10,9,warm\nwed,100,2,hot\n"
    for choice in (["--ignore", "time", "--label", "kind"], ["--columns", "x"]):
        model = ambit_json(*learn_text(tmp_path, table, "--weight", "w", *choice))
        assert (model["channels"], centroids(model)) == (["x"], [[9], [100]])


def test_assign_matches_columns_by_name_and_keeps_a_row_per_sample(tmp_path):
    model = ambit_json(*learn_text(tmp_path, CLEAN, "-o", tmp_path / "m", "--algorithm", "fuzzy", "--scale", "none"))
    low, high = (str(context["id"]) for context in sorted(model["contexts"], key=lambda context: context["centroid"]))
    done = ambit("assign", tmp_path / "m", "-", "--memberships", input="note,b,a\nx,14.5,4.25\ny,,\nz,20,NA\n")
    header, first, rejected, partial = (line.split(",") for line in done.stdout.splitlines())
    assert header[:5] == ["context", "distance", "novelty", "outlier", "alarm"]
    assert (first[0], float(first[1])) == (low, pytest.approx(5, abs=1e-3))
    assert float(first[header.index(f"membership_{low}")]) == pytest.approx(1 / (1 + (25 / 54.0625) ** 4), abs=1e-3)
    assert rejected == [""] * 7
    assert partial[0] == high
    assert "1 of 3 rows were rejected" in done.stderr


def test_assign_flags_the_glitches(pump_log, tmp_path):
    ambit("learn", pump_log, "-o", tmp_path / "m")
    results = read_table(io.StringIO(ambit("assign", tmp_path / "m", pump_log).stdout))
    assert np.array_equal(results[:, 3] == 1, read_table(pump_log)[:, 2] == -9999)


def test_resume_goes_on_and_refuses_contradictions(tmp_path):
    ambit(*learn_text(tmp_path, CLEAN, "-o", tmp_path / "m"))
    assert ambit_json(*learn_text(tmp_path, "b,a\n10,1\n", "--resume", tmp_path / "m"))["samples"] == 5
    refusal = failure_of(*learn_text(tmp_path, CLEAN, "--resume", tmp_path / "m", "--half-life", 50))
    assert "--half-life 50 contradicts" in refusal


def test_a_broken_model_is_refused_by_name(tmp_path):
    ambit(*learn_text(tmp_path, CLEAN, "-o", tmp_path / "m"))
    whole = (tmp_path / "m").read_bytes()
    broken = {"truncated": whole[:-1], "damaged": whole[:99] + b"?" + whole[100:], "not an Ambit snapshot": b"a,b\n"}
    for cause, content in broken.items():
        (tmp_path / "broken").write_bytes(content)
        assert cause in failure_of("show", tmp_path / "broken")


def test_merge_maps_every_old_context_to_the_one_at_its_place(pump_log, tmp_path):
    paths = [tmp_path / f"{index}.ambit" for index in range(3)]
    shards = [
        ambit_json("learn", write_table(tmp_path / "shard.csv", rows, "p,f,c,v"), "-o", path)
        for rows, path in zip(np.array_split(read_table(pump_log), 3), paths)
    ]
    merged = ambit_json("merge", *paths, "-o", tmp_path / "all")
    assert (merged["samples"], len(merged["contexts"])) == (12500, 4)
    places = {context["id"]: context["centroid"][0] for context in ambit_json("show", tmp_path / "all")["contexts"]}
    for shard, mapping in zip(shards, merged["merged"], strict=True):
        for context in shard["contexts"]:
            assert places[mapping["ids"][str(context["id"])]] == pytest.approx(context["centroid"][0], abs=1000)

    ambit(*learn_text(tmp_path, CLEAN, "-o", tmp_path / "other"))
    assert "has the channels 'a', 'b'" in failure_of("merge", paths[0], tmp_path / "other")


@pytest.mark.parametrize("command", "learn fit eval assign show merge feed watch status ctl plot dashboard".split())
def test_help_has_an_example(command):
    assert f"  ambit {command}" in ambit(command, "--help").stdout
