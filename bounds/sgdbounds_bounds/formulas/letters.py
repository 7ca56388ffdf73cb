"""Symbols that carry their own LaTeX."""

from typing import Any, Self

import sympy


class Letter(sympy.Symbol):
    """A symbol with the LaTeX that prints it. Two papers may use one name for different letters."""

    latex: str

    def __new__(cls, name: str, latex: str, **assumptions: bool) -> Self:
        # SymPy's cache would return the first symbol that was made with this name.
        letter = sympy.Symbol.__xnew__(cls, name, **assumptions)
        letter.latex = latex
        return letter

    def __getnewargs_ex__(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return (self.name, self.latex), self._assumptions_orig

    def _hashable_content(self) -> tuple[Any, ...]:
        return (*super()._hashable_content(), self.latex)

    @classmethod
    def class_key(cls) -> tuple[int, int, str]:
        """It is printed in alphabetical order among plain symbols."""
        return sympy.Symbol.class_key()


class Observable(Letter):
    """Something measured on a run. A checker supplies its values, by name."""

    def __new__(cls, name: str, latex: str, real: bool = True) -> Self:
        return super().__new__(cls, name, latex, real=real)

    @classmethod
    def class_key(cls) -> tuple[int, int, str]:
        """A product is printed with its constants first, as papers write it."""
        return 9, 0, "Observable"
