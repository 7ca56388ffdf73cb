import json

STEP = ("f(x - grad f(x)/L) <= f(x) - c/L*norm(grad f(x))^2", "--where", "f L-smooth; x in R^n")


def test_the_json_has_the_bracket_and_the_certificate_of_its_proved_end(cli):
    result = json.loads(cli("check", *STEP, "--best", "c", "--json").out)
    assert result["best"]["proved"] == "0.5" and 0.5 < float(result["best"]["refuted"]) <= 0.5005
    ((line,),) = (part["lines"] for part in result["certificate"])
    assert (line["multiplier"], line["reason"]) == ("1", "f is smooth")


def test_the_terminal_shows_the_lines_to_add_and_the_function_that_breaks_the_step(cli):
    shown = cli("check", *STEP, "--best", "c").out
    assert "best c: proved at 0.5, refuted at" in shown
    assert "1  times  f(x - grad f(x)/L) <= f(x) +" in shown and "f(u) = " in shown
