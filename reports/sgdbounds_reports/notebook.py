"""Results and plans as HTML for a notebook's cell. Their styles reach nothing outside it."""

from sgdbounds_bounds.plans import Plan
from sgdbounds_reports.figures import pictures
from sgdbounds_reports.rendering import Renderer
from sgdbounds_reports.view.document import document
from sgdbounds_verify.results import Results


def html(results: Results) -> str:
    """The report, with all but its answer and its rates folded away."""
    view = document(results)
    return Renderer("html").render(
        "notebook.html.j2", document=view, pictures=pictures(view.figures, ["svg"])
    )


def plan_html(plan: Plan) -> str:
    return html(Results(kind="plan", title="", plan=plan))
