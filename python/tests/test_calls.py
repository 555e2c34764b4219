import html
import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from policies import TWO_ARMS, OnArm

import driftarm


def test_the_version_is_the_commands() -> None:
    assert driftarm.__version__ == json.loads((ROOT / "package.json").read_text())["version"]


def test_a_run_takes_numpy_values_and_gives_frames() -> None:
    label = "<b>first</b>"
    experiment = {
        "environment": {"type": "bernoulli", "means": pd.Series([0.25, 0.75])},
        "policies": ({"type": "fixed", "arm": np.int64(1), "label": label}, {"type": "fixed", "arm": 2}, "uniform"),
        "checkpoints": np.array([10, 20]),
        "horizon": 20,
        "trials": 6,
        "keepCurves": 6,
    }
    progress: list[tuple[int, int]] = []
    blocks: list[pd.DataFrame] = []
    result = driftarm.simulate(
        experiment, on_progress=lambda *steps: progress.append(steps), on_trials=blocks.append, out=Path("run")
    )
    assert progress[-1] == (360, 360)
    assert result.ranking[["policy", "rank"]].to_numpy().tolist() == [["fixed", 1], ["uniform", 2], [label, 3]]
    assert result.ranking.iloc[2][["dynamic-regret", "dynamic-regret-ci95", "difference"]].tolist() == [10, 0, -10]
    regrets = pd.concat(blocks).query("policy == 'uniform'")["dynamic-regret"]
    # Student's t with 5 degrees of freedom.
    assert result.ranking["dynamic-regret-ci95"][1] == pytest.approx(2.570582 * regrets.sem(), rel=1e-3)
    written = pd.read_csv("run/curves.csv", float_precision="round_trip")
    pd.testing.assert_frame_equal(result.curves[written.columns], written, check_exact=True)
    assert result.curves.query("policy == @label and curve == 'dynamic-regret'")["0.5"].tolist() == [5, 10]
    assert "dynamic regret" in repr(result)
    page = result._repr_html_() or ""
    assert label in html.unescape(page) and label not in page and "data:image/svg+xml;base64," in page
    assert Path(driftarm.report(result, out="report", band="iqr")["page"]).is_file()


def test_a_sweep_has_a_column_for_each_axis() -> None:
    axes = {"environment.means": [[0.25, 0.75], [0.5, 0.25]], "policies.mine.arm": range(2)}
    result = driftarm.sweep(TWO_ARMS | {"policies": ["mine"], "sweep": axes}, plugins={"mine": OnArm})
    assert result.ranking[["environment.means", "policy.arm", "standing", "dynamic-regret"]].to_numpy().tolist() == [
        ["[0.25,0.75]", 1, "best", 0],
        ["[0.25,0.75]", 0, "worse", 10],
        ["[0.5,0.25]", 0, "best", 0],
        ["[0.5,0.25]", 1, "worse", 5],
    ]
    finals = result.curves.query("curve == 'dynamic-regret' and round == 20")
    assert finals.groupby("policy.arm")["mean"].sum().tolist() == [10, 5]
    assert "Sensitivity to the policies" in Path(driftarm.report(result, out="report")["page"]).read_text()


def test_tune_chooses_a_python_policys_setting() -> None:
    grid = TWO_ARMS | {"policies": ["mine", "uniform"], "sweep": {"policies.mine.arm": [0, 1]}}
    tuned = driftarm.tune(grid, plugins={"mine": OnArm}, quiet=True)
    assert tuned.chosen == [{"mine": {"arm": 1}}]
    assert tuned.ranking.iloc[0][["policy", "policy.arm", "dynamic-regret"]].tolist() == ["mine", 1, 0]
    assert tuned.svg.startswith("<svg")


def test_classify_takes_its_options() -> None:
    verdicts = driftarm.classify({"type": "liu-example-3", "q": 0.1}, method="exact", horizon=50)
    assert (verdicts["stationary"]["verdict"], verdicts["exchangeable"]["verdict"]) == ("no", "no")


def test_files_and_plugins_in_typescript_work_beside_python(capfd: pytest.CaptureFixture[str]) -> None:
    Path("study").mkdir()
    Path("study/rates.csv").write_text("A,B\n0.25,0.5\n0.5,0.25\n")
    Path("study/run.yaml").write_text(
        "{environment: {type: table, file: rates.csv}, policies: [mine, my-ucb], horizon: all}"
    )
    Path("loud.ts").write_text("console.log('loading');\n" + (ROOT / "examples/plugins/my-ucb.ts").read_text())
    result = driftarm.simulate(Path("study/run.yaml"), plugins=["loud.ts", {"mine": OnArm}])
    assert result.ranking.set_index("policy")["dynamic-regret"]["mine"] == 0.25
    assert "loading" in capfd.readouterr().err


def test_bad_input_has_the_command_lines_message() -> None:
    experiment = TWO_ARMS | {"policies": [{"type": "ucb", "alfa": 1}]}
    Path("bad.json").write_text(json.dumps(experiment))
    printed = subprocess.run(["node", ROOT / "dist/cli/main.js", "run", "bad.json"], capture_output=True, text=True)
    with pytest.raises(driftarm.InputError, match="alpha") as caught:
        driftarm.simulate(experiment)
    assert printed.stderr == f"driftarm: {caught.value}\n"


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"environment": {"means": np.array([0.5, np.nan])}}, {}, r"environment\.means\.2: got nan"),
        ({"policies": [OnArm]}, {}, r"policies\.1: .* an experiment holds no code"),
        ({"environment": {"file": pd.DataFrame()}}, {}, r"environment\.file: .* to_csv"),
        ({}, {"requireGpu": True}, 'unknown option "requireGpu". Did you mean "require_gpu"'),
        ({}, {"plugins": {"mine": lambda arms=2: None}}, "it must take the setting first"),
        ({}, {"plugins": [OnArm]}, "a policy needs a name"),
        ({}, {"plugins": {"mine": object()}}, r"plugins\.mine: got an instance of object"),
    ],
)
def test_what_cannot_be_sent_is_named(changes: dict[str, object], options: dict[str, object], message: str) -> None:
    with pytest.raises(driftarm.InputError, match=message):
        driftarm.simulate(TWO_ARMS | changes, **options)
