"""From text or SymPy objects to a reading of the statement, and from that to SymPy.

`reader` runs the stages in turn: `grammar`, then `terms` and `clauses`, then `names`, `shapes` and `indices`.
"""

from sgdbounds_verify.inequalities.language.reader import read

__all__ = ["read"]
