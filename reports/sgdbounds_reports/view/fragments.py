"""A report's tables, trimmed to be included in an author's paper."""

from dataclasses import replace

from sgdbounds_reports.view.spans import joined, plain
from sgdbounds_reports.view.tables import VERDICT, Rows, Table

# For the tables that may be about one claim alone, the rest of a caption that starts with its name.
_OF_ONE_CLAIM = {"verdicts": " against the runs.", "rates": ": predicted and observed rates."}
# Many of an audit's claims share a name, such as "Theorem 4".
_NEED_IDS = ("errata", "weak-checks")


def for_a_paper(table: Table) -> Table:
    """The table without its ids, and with a lone claim, verdict or group's heading moved into the caption."""
    if table.name in _OF_ONE_CLAIM and len({plain(row[0]) for row in table.rows}) == 1:
        table = replace(table, caption=(table.rows[0][0], _OF_ONE_CLAIM[table.name]))
        table = table.keeping([index > 0 for index in range(len(table.columns))])
    if table.name == "verdicts" and len(table.rows) == 1:
        verdict = table.rows[0][table.columns.index(VERDICT)]
        table = replace(table, caption=(table.caption, " Verdict: ", verdict, "."))
        table = table.keeping([column != VERDICT for column in table.columns])
    if table.name in _OF_ONE_CLAIM and len(table.groups) == 1:
        caption = joined([table.caption, (table.groups[0].heading, ".")], " ")
        table = replace(table, caption=caption, groups=[Rows("", table.rows)])
    return table.keeping([column.holds != "id" or table.name in _NEED_IDS for column in table.columns])
