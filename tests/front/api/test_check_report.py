"""`check --out` and `.write()` give each step with its reading and its proof or counterexample."""

import shlex

import sgdbounds as sb

PROOF = r"""
% where $f$ is $L$-smooth; L > 0; 0 < \eta \le 1/L; y = x - \eta \nabla f(x)
\begin{align*}
  f(y) &\le f(x) - \frac{\eta}{2} \|\nabla f(x)\|^2 \label{descent} \\
       &\le f(x) - \eta \|\nabla f(x)\|^2 \label{<b>greedy</b>}
\end{align*}
"""


def test_the_report_of_a_manuscript(cli, tmp_path):
    (path := tmp_path / "proof.tex").write_text(PROOF)
    done = cli("check", str(path), "--out", str(tmp_path / "out"), "--format", "md,html,tex", "--json")
    assert (done.status, done.json["broken"]["name"]) == (1, "<b>greedy</b>")
    stored = sb.load_results(tmp_path / "out" / "results.json")
    proved, refuted = stored.check.links
    assert (proved.reading, refuted.counterexample.values) == (
        done.json["links"][0]["reading"],
        done.json["witness"],
    )
    assert proved.latex.startswith(r"f\!\left(y\right) \le f\!\left(x\right) - \frac{\eta}{2}")
    assert any(r"\nabla f" in line.latex and "smooth" in line.reason for line in proved.certificate.lines)
    assert cli(*shlex.split(stored.command)[1:], "--json").json["links"] == done.json["links"]
    assert "<b>greedy" not in (tmp_path / "out" / "report.html").read_text("utf-8")
    text = (tmp_path / "out" / "report.md").read_text("utf-8")
    assert proved.reading in text
    assert refuted.replay in text


def test_what_is_not_decided_is_written_with_its_tightest_point(tmp_path):
    sb.check("(x^2 - 2)^2 > 0", work=200).write(tmp_path / "out", "md")
    (link,) = sb.load_results(tmp_path / "out" / "results.json").check.links
    assert (link.verdict, link.counterexample) == ("consistent", None)
    assert "1.41" in link.notes[0]
